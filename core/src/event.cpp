#include "beatd/event.hpp"

namespace beatd {

Event describe(const Plan& plan, const ClockMap& clock, const Selector& selector,
               const Scheduled& scheduled) {
  const Player& player = *scheduled.player;
  const std::string topic_start = selector.topic_start();

  Event event;
  event.kind = selector.kind;
  event.player = player.name;
  event.name = event_name(scheduled, selector.kind);
  event.topic = topic_start + player.name + '/';
  if (!event.name.empty() && selector.kind != EventKind::transport) {
    event.topic += event.name + '/';
  }
  event.index = scheduled.key.index;
  event.id = plan.run_id + '/' + player.name + '/' + std::to_string(scheduled.key.serial) + '/' +
             topic_start + std::to_string(event.index);
  event.frame = scheduled.frame.value().nearest();
  event.heard_at = clock.time_of(event.frame);
  event.late = scheduled.midway;
  if (selector.kind == EventKind::grid) {
    event.name = selector.grid.name;
  }
  if (scheduled.cue != nullptr) {
    event.payload = scheduled.cue->payload;
    event.duration_seconds = to_seconds(scheduled.cue->duration);
  }
  if (scheduled.feature != nullptr) {
    event.index &= kFeatureRowMask;
    Reading reading = scheduled.feature->second->read(
        static_cast<std::size_t>(event.index),
        player.transport.motion_at(event.frame).speed_at(event.frame));
    event.values = std::move(reading.values);
    if (!reading.label.empty()) {
      event.payload["label"] = reading.label;
    }
  }
  if (scheduled.transport_event != nullptr) {
    event.payload = scheduled.transport_event->payload;
  }
  if (scheduled.on_grid()) {
    const double speed = player.transport.motion_at(event.frame).speed_at(event.frame);
    event.position = position_in(*scheduled.voice, scheduled.song_time, speed);
  } else {
    event.position = position_at(player, event.frame);
  }
  return event;
}

std::vector<Event> active_spans(const Plan& plan, const ClockMap& clock, const Selector& selector,
                                ExactFrame frame) {
  std::vector<Event> active;
  for (const Player& player : plan.players) {
    const PlayerTime time = player.transport.time_at(frame);
    const auto add_voice = [&](const Voice& voice) {
      if (time < voice.start || time >= voice.end) {
        return;
      }
      const SongTime here = voice.song_time(time) + SongTime{1};
      for (const Cue* cue : voice.cues().spans_touching(here, here)) {
        const SongTime start = std::max(cue->time, voice.from);
        const Scheduled span{
            .key = {voice.serials.of(*cue), cue->id},
            .player = &player,
            .frame = player.transport.frame_of(voice.player_time(start)).value_or(frame),
            .voice = &voice,
            .song_time = start,
            .cue = cue,
            .midway = start > cue->time};
        if (selector.matches_name(cue->name)) {
          active.push_back(describe(plan, clock, selector, span));
        }
      }
    };
    if (!selector.player.empty() && selector.player != player.name) {
      continue;
    }
    if (const Voice* voice = player.voice_at(frame)) {
      add_voice(*voice);
    }
    for (const Voice& overlay : player.overlays) {
      if (overlay.role == Voice::Role::stinger) {
        add_voice(overlay);
      }
    }
  }
  return active;
}

}  // namespace beatd
