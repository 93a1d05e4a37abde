#include "beatd/schedule.hpp"

#include <algorithm>
#include <array>

namespace beatd {
namespace {

/// Gathers the events of one voice that fall in a window of player time.
class VoiceEvents {
 public:
  VoiceEvents(const Player& player, std::size_t player_index, const Voice& voice,
              const Selector& selector, PlayerTime first, PlayerTime end,
              std::vector<Scheduled>& out)
      : player_(player),
        player_index_(player_index),
        voice_(voice),
        score_(*voice.segment->score),
        selector_(selector),
        first_(first),
        end_(end),
        out_(out) {
    owned_ = {voice.events_from, voice.events_to};
    window_ = {first <= voice.start ? owned_.start : voice.song_time(first),
               std::min(owned_.end, voice.song_time(std::min(end, voice.end)))};
  }

  void add_grid() {
    for (const auto& point : grid_points(score_, selector_.grid, window_)) {
      add({.song_time = point.time}, point.index);
    }
  }

  void add_cues() {
    if (first_ <= voice_.start) {
      for (const Cue* cue : score_.cues.spans_touching(voice_.from, owned_.start)) {
        if (plays(*cue)) {
          add({.song_time = voice_.from, .cue = cue, .midway = true}, cue->id);
        }
      }
    }
    for (const Cue& cue : score_.cues.starting(window_.start, window_.end)) {
      if (cue.duration == SongTime::zero() || plays(cue)) {
        add({.song_time = cue.time, .cue = &cue}, cue.id);
      }
    }
  }

  void add_cue_ends() {
    for (const Cue* cue : score_.cues.spans_touching(window_.start, window_.end)) {
      if (plays(*cue)) {
        const SongTime time = cue->end() >= owned_.end ? voice_.to() : cue->end();
        add({.song_time = time, .cue = cue}, cue->id);
      }
    }
  }

  void add_features() {
    for (const auto& named : score_.features) {
      const auto& [name, feature] = named;
      // With no name it is the mix that is wanted, not each stem as well.
      if (selector_.name.empty() ? name.find('.') != std::string::npos
                                 : !selector_.matches_name(name)) {
        continue;
      }
      const auto add_row = [&](std::size_t row, SongTime time, bool midway) {
        const auto number =
            static_cast<std::int64_t>(std::hash<std::string>{}(named.first) & 0x7FFF'FFFF);
        add({.song_time = time, .midway = midway, .feature = &named},
            number << 32 | static_cast<std::int64_t>(row));
      };
      if (const std::size_t after = feature->row_from(owned_.start);
          feature->holds() && after > 0 && first_ <= voice_.start) {
        add_row(after - 1, voice_.from, true);
      }
      for (std::size_t row = feature->row_from(window_.start), end = feature->row_from(window_.end);
           row < end; ++row) {
        add_row(row, feature->time_of(row), false);
      }
    }
  }

  void add_segment_marks() {
    using enum Voice::Opening;
    if (voice_.opening == transition) {
      add_mark(SegmentMark::transition, voice_.from);
    }
    const SongTime entered = std::max(voice_.from, voice_.segment->entry);
    if (voice_.opening == loop) {
      add_mark(SegmentMark::loop, voice_.from);
    } else if (voice_.opening != jump && entered < voice_.to()) {
      add_mark(SegmentMark::entry, entered);
    }
    if (voice_.end == kNever || voice_.closing == Voice::Closing::loop ||
        voice_.closing == Voice::Closing::cut) {
      return;
    }
    add_mark(SegmentMark::exit, voice_.to());
    if (voice_.closing == Voice::Closing::end) {
      add_mark(SegmentMark::end, voice_.to());
    }
  }

 private:
  /// Whether this voice starts a span that begins before its end, and so must also end it.
  [[nodiscard]] bool plays(const Cue& span) const {
    return voice_.role != Voice::Role::edge &&
           (span.time >= owned_.start || span.end() > voice_.from + kSeamGrace);
  }

  void add_mark(SegmentMark mark, SongTime time) {
    add({.song_time = time}, static_cast<std::int64_t>(mark));
  }

  struct Found {
    SongTime song_time;
    const Cue* cue = nullptr;
    bool midway = false;
    const Features::value_type* feature = nullptr;
  };

  void add(const Found& found, std::int64_t index) {
    Scheduled event{.key = {player_index_, voice_.occurrence, index},
                    .time = voice_.player_time(std::max(found.song_time, voice_.from)),
                    .voice = &voice_,
                    .song_time = found.song_time,
                    .cue = found.cue,
                    .feature = found.feature,
                    .midway = found.midway};
    if (event.time < first_ || event.time >= end_ ||
        (!selector_.name.empty() && !selector_.matches_name(event_name(event, selector_.kind)))) {
      return;
    }
    // What a cut ends is over at once, even if the player is paused there.
    const bool at_cut = voice_.was_cut() && event.time == voice_.end &&
                        player_.transport.time_at(voice_.cut_at) == voice_.end;
    event.frame = at_cut ? voice_.cut_at : player_.transport.frame_of(event.time);
    if (selector_.kind == EventKind::cue_end && event.frame) {
      // Ends are sent before starts, so a span must last at least a frame.
      const auto start =
          player_.transport.frame_of(voice_.player_time(std::max(found.cue->time, voice_.from)));
      if (start && start->nearest() >= event.frame->nearest()) {
        event.frame = start->nearest() + 1;
      }
    }
    out_.push_back(event);
  }

  const Player& player_;
  std::size_t player_index_;
  const Voice& voice_;
  const Score& score_;
  const Selector& selector_;
  PlayerTime first_;
  PlayerTime end_;
  std::vector<Scheduled>& out_;
  Region owned_;   ///< The part of the song whose events are this voice's.
  Region window_;  ///< The part of that which was asked for.
};

void add_notices(const Player& player, std::size_t player_index, const Selector& selector,
                 PlayerTime first, PlayerTime end, std::vector<Scheduled>& out) {
  for (const Notice& notice : player.notices) {
    const PlayerTime time = notice.held_at.value_or(player.transport.time_at(notice.frame));
    if (time >= first && time < end && selector.matches_name(notice.name)) {
      out.push_back(
          {.key = {player_index, notice.occurrence, 0},
           .time = time,
           .frame = notice.held_at ? std::nullopt : std::optional<ExactFrame>(notice.frame),
           .notice = &notice});
    }
  }
}

}  // namespace

std::vector<Scheduled> player_events(const Player& player, std::size_t player_index,
                                     const Selector& selector, PlayerTime first, PlayerTime end) {
  std::vector<Scheduled> found;
  if (selector.kind == EventKind::transport) {
    add_notices(player, player_index, selector, first, end, found);
    return found;
  }
  const auto add_voice = [&](const Voice& voice) {
    if (voice.end < first || voice.start >= end || voice.start == voice.end) {
      return;
    }
    VoiceEvents events(player, player_index, voice, selector, first, end, found);
    if (selector.kind == EventKind::cue) {
      events.add_cues();
    } else if (selector.kind == EventKind::cue_end) {
      events.add_cue_ends();
    } else if (selector.kind == EventKind::segment) {
      events.add_segment_marks();
    } else if (selector.kind == EventKind::feature) {
      events.add_features();
    } else {
      events.add_grid();
    }
  };
  std::ranges::for_each(player.voices, add_voice);
  for (const Voice& overlay : player.overlays) {
    if (overlay.role != Voice::Role::fade &&
        (selector.kind == EventKind::cue || selector.kind == EventKind::cue_end)) {
      add_voice(overlay);
    }
  }
  std::ranges::stable_sort(found, {}, &Scheduled::time);
  return found;
}

std::vector<Scheduled> events_between(const Plan& plan, const Selector& selector, Frame first,
                                      Frame end) {
  std::vector<Scheduled> found;
  end = std::min(end, plan.horizon);
  for (std::size_t index = 0; index < plan.players.size() && first < end; ++index) {
    const Player& player = plan.players[index];
    if (!selector.player.empty() && selector.player != player.name) {
      continue;
    }
    const PlayerTime from = player.transport.time_at(first - 2);
    const PlayerTime to = player.transport.time_at(end) + SongTime{1};
    for (const Scheduled& event : player_events(player, index, selector, from, to)) {
      if (event.frame && event.frame->nearest() >= first && event.frame->nearest() < end) {
        found.push_back(event);
      }
    }
  }
  std::ranges::stable_sort(found, {}, [](const Scheduled& event) { return event.frame->index; });
  return found;
}

std::string event_name(const Scheduled& event, EventKind kind) {
  if (event.cue != nullptr) {
    return event.cue->name;
  }
  if (event.feature != nullptr) {
    return event.feature->first;
  }
  if (event.notice != nullptr) {
    return event.notice->name;
  }
  if (kind == EventKind::segment) {
    constexpr std::array kMarks{"exit/", "end/", "transition/", "loop/", "entry/"};
    return kMarks.at(static_cast<std::size_t>(event.key.index)) + event.voice->segment->name.text();
  }
  return {};
}

}  // namespace beatd
