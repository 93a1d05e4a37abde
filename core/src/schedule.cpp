#include "beatd/schedule.hpp"

#include <algorithm>
#include <array>

namespace beatd {
namespace {

/// Gathers the selected events of one voice in a part of its song. A few that lie outside that part
/// come too, such as the voice's marks.
class VoiceEvents {
 public:
  VoiceEvents(const Player& player, const Voice& voice, const Selector& selector, Region window,
              std::vector<Scheduled>& out)
      : player_(player),
        voice_(voice),
        selector_(selector),
        out_(out),
        owned_{voice.events_from, voice.events_to},
        window_{std::max(window.start, owned_.start),
                std::min({window.end, owned_.end, voice.to()})},
        from_the_start_(window.start <= owned_.start) {}

  void gather() {
    if (voice_.start == voice_.end) {
      return;
    }
    if (selector_.kind == EventKind::cue) {
      add_cues();
    } else if (selector_.kind == EventKind::cue_end) {
      add_cue_ends();
    } else if (selector_.kind == EventKind::segment) {
      add_segment_marks();
    } else if (selector_.kind == EventKind::feature) {
      add_features();
    } else {
      add_grid();
    }
  }

 private:
  void add_grid() {
    for (const auto& point : grid_points(*voice_.segment->score, selector_.grid, window_)) {
      add({.key = {voice_.serials.at(point.time), point.index}, .song_time = point.time});
    }
  }

  void add_cue(const Cue& cue, SongTime time, bool midway = false) {
    if (selector_.matches_name(cue.name) && (cue.duration == SongTime::zero() || plays(cue))) {
      add({.key = {voice_.serials.of(cue), cue.id},
           .song_time = time,
           .cue = &cue,
           .midway = midway});
    }
  }

  void add_cues() {
    if (from_the_start_) {
      for (const Cue* cue : voice_.cues().spans_touching(voice_.from, owned_.start)) {
        add_cue(*cue, voice_.from, true);
      }
    }
    for (const Cue* cue : voice_.cues().starting(window_.start, window_.end, selector_.name)) {
      add_cue(*cue, cue->time);
    }
  }

  void add_cue_ends() {
    // Those that outlast the voice end with it, after the last of its other events.
    const SongTime last = std::max(owned_.start, window_.end);
    for (const Cue* cue : voice_.cues().spans_touching(std::min(window_.start, last), last)) {
      add_cue(*cue, cue->end() >= owned_.end ? voice_.to() : cue->end());
    }
  }

  void add_features() {
    for (const auto& named : voice_.segment->score->features) {
      const auto& [name, feature] = named;
      // With no name it is the mix that is wanted, not each stem as well.
      if (selector_.name.empty() ? name.contains('.') : !selector_.matches_name(name)) {
        continue;
      }
      const auto number = static_cast<std::int64_t>(hash_of(name) & 0x7FFF'FFFF);
      const auto add_row = [&](std::size_t row, SongTime time, bool midway) {
        add({.key = {voice_.serials.at(time), number << 32 | static_cast<std::int64_t>(row)},
             .song_time = time,
             .feature = &named,
             .midway = midway});
      };
      if (const std::size_t after = feature->row_from(owned_.start);
          feature->holds() && after > 0 && from_the_start_) {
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
    const Serials& serials = voice_.serials;
    if (voice_.opening == transition) {
      add_mark(SegmentMark::transition, voice_.from, serials.voice);
    }
    const SongTime entered = std::max(voice_.from, voice_.segment->entry);
    if (voice_.opening == loop) {
      add_mark(SegmentMark::loop, voice_.from, serials.voice);
    } else if (voice_.opening != jump && entered < owned_.end) {
      add_mark(SegmentMark::entry, entered, serials.at(entered));
    }
    if (voice_.exits()) {
      add_mark(SegmentMark::exit, voice_.to(), serials.exit);
      if (voice_.closing == Voice::Closing::end) {
        add_mark(SegmentMark::end, voice_.to(), serials.end);
      }
    }
  }

  /// Whether this voice starts a span that begins before its end, and so must also end it.
  [[nodiscard]] bool plays(const Cue& span) const {
    return (voice_.role == Voice::Role::grid || voice_.role == Voice::Role::stinger) &&
           (span.time >= owned_.start || span.end() > voice_.from + kSeamGrace);
  }

  void add_mark(SegmentMark mark, SongTime time, Serial serial) {
    const Scheduled event{
        .key = {serial, static_cast<std::int64_t>(mark)}, .voice = &voice_, .song_time = time};
    if (selector_.name.empty() || selector_.matches_name(event_name(event, selector_.kind))) {
      add(event);
    }
  }

  void add(Scheduled event) {
    event.player = &player_;
    event.voice = &voice_;
    event.time = voice_.player_time(std::max(event.song_time, voice_.from));
    event.frame = frame_of(event.time);
    if (selector_.kind == EventKind::cue_end && event.frame) {
      // Ends are sent before starts, so a span must last at least a frame.
      const auto start = frame_of(voice_.player_time(std::max(event.cue->time, voice_.from)));
      if (start && start->nearest() >= event.frame->nearest()) {
        event.frame = start->nearest() + 1;
      }
    }
    out_.push_back(event);
  }

  [[nodiscard]] std::optional<ExactFrame> frame_of(PlayerTime time) const {
    const bool at_cut = voice_.was_cut() && time == voice_.end;
    if (voice_.placed_at == kHeldFrame || (at_cut && voice_.cut_at == kHeldFrame)) {
      return std::nullopt;
    }
    // What a cut ends is over at once, even if the player is paused there.
    return at_cut && player_.transport.time_at(voice_.cut_at) == time
               ? voice_.cut_at
               : player_.transport.frame_of(time);
  }

  const Player& player_;
  const Voice& voice_;
  const Selector& selector_;
  std::vector<Scheduled>& out_;
  Region owned_;   ///< The part of the song whose events are this voice's.
  Region window_;  ///< The part of that which was asked for.
  bool from_the_start_;
};

Scheduled scheduled_of(const Player& player, const TransportEvent& event) {
  return {
      .key = {event.serial, 0},
      .player = &player,
      .frame = event.frame == kHeldFrame ? std::nullopt : std::optional<ExactFrame>(event.frame),
      .transport_event = &event};
}

/// Calls `visit` with each voice of a player that can carry events of that kind.
template <class Visit>
void for_each_voice(const Player& player, EventKind kind, Visit visit) {
  std::ranges::for_each(player.voices, visit);
  for (const Voice& overlay : player.overlays) {
    if (overlay.role != Voice::Role::fade &&
        (kind == EventKind::cue || kind == EventKind::cue_end)) {
      visit(overlay);
    }
  }
}

}  // namespace

std::vector<Scheduled> player_events(const Player& player, const Selector& selector,
                                     PlayerTime first, PlayerTime end) {
  std::vector<Scheduled> found;
  for_each_voice(player, selector.kind, [&](const Voice& voice) {
    if (voice.end >= first && voice.start < end) {
      const Region window{first <= voice.start ? -kForever : voice.song_time(first),
                          end >= voice.end ? kForever : voice.song_time(end)};
      VoiceEvents(player, voice, selector, window, found).gather();
    }
  });
  std::erase_if(found,
                [&](const Scheduled& event) { return event.time < first || event.time >= end; });
  std::ranges::stable_sort(found, {}, &Scheduled::time);
  return found;
}

std::vector<Scheduled> events_between(const Plan& plan, const Selector& selector, Frame first,
                                      Frame end) {
  std::vector<Scheduled> found;
  end = std::min(end, plan.horizon);
  const auto keep_if_within = [&](const Scheduled& event) {
    if (event.frame && event.frame->nearest() >= first && event.frame->nearest() < end) {
      found.push_back(event);
    }
  };
  for (const Player& player : plan.players) {
    if (first >= end || (!selector.player.empty() && selector.player != player.name)) {
      continue;
    }
    if (selector.kind == EventKind::transport) {
      for (const TransportEvent& event : player.transport_events) {
        keep_if_within(scheduled_of(player, event));
      }
    } else {
      std::ranges::for_each(player_events(player, selector, player.transport.time_at(first - 2),
                                          player.transport.time_at(end) + SongTime{1}),
                            keep_if_within);
    }
  }
  std::ranges::stable_sort(found, {},
                           [](const Scheduled& event) { return event.frame->nearest().index; });
  return found;
}

EventPlace EventPlace::of(const Scheduled& event) {
  if (event.voice == nullptr) {
    return {};
  }
  // The end of a span moves when its voice is cut, so it is found by its start.
  return {event.voice->serials.voice, event.cue != nullptr ? event.cue->time
                                      : event.midway       ? -kForever
                                                           : event.song_time};
}

EventFinder::EventFinder(const Plan& plan, const Selector& selector) : selector_(selector) {
  for (const Player& player : plan.players) {
    if (selector.kind == EventKind::transport) {
      for (const TransportEvent& event : player.transport_events) {
        owners_.emplace(event.serial, scheduled_of(player, event));
      }
    } else {
      for_each_voice(player, selector.kind, [&](const Voice& voice) {
        owners_.emplace(voice.serials.voice,
                        Scheduled{.key = {}, .player = &player, .voice = &voice});
      });
    }
  }
}

std::optional<Scheduled> EventFinder::find(EventKey key, EventPlace place) const {
  const auto found = owners_.find(place.voice != 0 ? place.voice : key.serial);
  if (found == owners_.end()) {
    return std::nullopt;
  }
  const Scheduled& owner = found->second;
  if (owner.voice == nullptr) {
    return owner;
  }
  std::vector<Scheduled> near;
  const SongTime time = std::max(place.time, owner.voice->events_from);
  VoiceEvents(*owner.player, *owner.voice, selector_, {time, time + SongTime{1}}, near).gather();
  const auto event = std::ranges::find(near, key, &Scheduled::key);
  return event != near.end() ? std::optional(*event) : std::nullopt;
}

std::string event_name(const Scheduled& event, EventKind kind) {
  if (event.cue != nullptr) {
    return event.cue->name;
  }
  if (event.feature != nullptr) {
    return event.feature->first;
  }
  if (event.transport_event != nullptr) {
    return event.transport_event->name;
  }
  if (kind == EventKind::segment) {
    constexpr std::array kMarks{"exit/", "end/", "transition/", "loop/", "entry/"};
    return kMarks.at(static_cast<std::size_t>(event.key.index)) + event.voice->segment->name.text();
  }
  return {};
}

}  // namespace beatd
