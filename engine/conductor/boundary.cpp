#include "conductor/boundary.hpp"

#include <algorithm>

#include "beatd/schedule.hpp"

namespace beatd {
namespace {

/// Windows double from this, so that a near boundary costs little however dense the cues are.
constexpr SongTime kFirstWindow = std::chrono::milliseconds{250};

std::optional<PlayerTime> first_boundary_in(const Player& player, const Selector& boundary,
                                            PlayerTime first, PlayerTime end) {
  std::optional<PlayerTime> earliest;
  const auto consider = [&](PlayerTime time) {
    if (time >= first && time < earliest.value_or(end)) {
      earliest = time;
    }
  };
  for (const Voice& voice : player.voices) {
    const bool counts = boundary.kind == EventKind::segment ||
                        (boundary.kind != EventKind::cue && voice.closing != Voice::Closing::loop);
    if (counts && !voice.was_cut()) {
      consider(voice.end);
    }
  }
  if (boundary.kind != EventKind::segment) {
    for (const Scheduled& event : player_events(player, boundary, first, end + kSeamGrace)) {
      if (event.midway) {
        continue;
      }
      consider(event.time);
      // A seam is on a whole sample, so its downbeat may lie just after it. Landing between the
      // two would begin a pass only to cut it.
      if (event.on_grid() && event.time - event.voice->start <= kSeamGrace) {
        consider(event.voice->start);
      }
    }
  }
  return earliest;
}

/// When the last of its voices that could give such a boundary ends.
PlayerTime end_of(const Player& player, EventKind kind) {
  PlayerTime end{};
  if (!player.voices.empty()) {
    end = player.voices.back().goes_on() ? kNever : player.voices.back().end;
  }
  for (const Voice& overlay : player.overlays) {
    end = kind == EventKind::cue && overlay.role != Voice::Role::fade ? std::max(end, overlay.end)
                                                                      : end;
  }
  return end;
}

}  // namespace

std::optional<Boundary> next_boundary(const PlayerModel& player, const Selector& boundary,
                                      PlayerTime now, PlayerTime first, PlayerTime limit) {
  PlayerModel future = player;
  const Arrangement& arrangement = future.arrangement;
  SongTime window = kFirstWindow;
  for (PlayerTime from = std::min(first, limit);; from += window, window *= 2) {
    const PlayerTime end = std::min(from + window, limit);
    // A pre-entry, whose cues count, is placed only once the entry that it leads to is reached.
    const bool wants_pre_entries = boundary.kind == EventKind::cue && from < end;
    future.extend_to(end + (wants_pre_entries ? SongTime{kMaxLead} : kSeamGrace));
    if (const auto time = first_boundary_in(arrangement.player, boundary, from, end)) {
      const auto& voices = arrangement.player.voices;
      const auto enters = [&](const Voice& voice) {
        return voice.start <= *time && voice.opening != Voice::Opening::loop;
      };
      const auto added = voices.begin() + std::ssize(player.arrangement.player.voices);
      return Boundary{*time, true, std::none_of(added, voices.end(), enters)};
    }
    if (const PlayerTime last = end_of(arrangement.player, boundary.kind); last < end) {
      return Boundary{std::max(now, last), false};
    }
    if (end == limit) {
      return std::nullopt;
    }
  }
}

}  // namespace beatd
