#include "conductor/arrangement.hpp"

#include "beatd/position.hpp"

namespace beatd {

Arrangement::Arrangement(std::string name, SampleRate rate, FrameCount declick)
    : player{.name = std::move(name), .transport = Transport{rate}}, declick_(declick) {}

bool Arrangement::stopped(Frame frame) const {
  return player.voices.empty() || (last().end <= time_at(frame) && !last().goes_on());
}

Fade Arrangement::declick_fade(Frame frame) const {
  const Motion& span = player.transport.motion_at(frame);
  const double seconds = to_seconds(player.transport.rate().duration(declick_));
  return {time_at(frame), song_time(span.paused ? 0 : seconds * span.speed_at(frame))};
}

void Arrangement::append(Voice voice) {
  if (!player.voices.empty()) {
    voice.played_before = last().played_before + (last().end - last().start);
    voice.beats_before = elapsed_beats(last(), last().to());
  }
  player.voices.push_back(std::move(voice));
}

void Arrangement::cut_voice(Voice& voice, Frame frame, Voice::Closing closing) const {
  voice.end = time_at(frame);
  voice.events_to = std::min(voice.events_to, voice.to());
  voice.closing = closing;
  voice.cut_at = frame;
}

void Arrangement::cut(Frame frame, Voice::Closing closing, std::optional<SongTime> ring_out) {
  if (stopped(frame)) {
    return;
  }
  const PlayerTime now = time_at(frame);
  if (waiting(frame)) {
    std::erase_if(player.overlays,
                  [&](const Voice& each) { return each.occurrence == last().occurrence; });
    player.voices.pop_back();
    last().closing = Voice::Closing::end;
    return;
  }
  const Segment& segment = *last().segment;
  const SongTime fade = ring_out.value_or(SongTime::zero());
  const bool at_exit = ring_out && segment.exit < segment.length &&
                       std::chrono::abs(last().song_time(now) - segment.exit) <= kSeamGrace;
  Voice going = last();
  cut_voice(last(), frame, closing);
  if (fade > SongTime::zero()) {
    going.role = Voice::Role::fade;
    going.from = going.song_time(now);
    going.start = now;
    going.end = now + fade;
    going.sound.fade_out = {now, fade, true};
    player.overlays.push_back(std::move(going));
  } else if (at_exit) {
    add_post_exit(last());
  } else {
    leave_tail(going, player.transport.motion_at(frame), frame);
  }
}

void Arrangement::cut_overlays(Frame frame) {
  const PlayerTime now = time_at(frame);
  std::erase_if(player.overlays, [&](const Voice& each) { return each.start >= now; });
  for (Voice& overlay : player.overlays) {
    if (overlay.end > now) {
      leave_tail(overlay, player.transport.motion_at(frame), frame);
      cut_voice(overlay, frame, Voice::Closing::cut);
    }
  }
}

void Arrangement::pause(Frame frame) {
  if (!stopped(frame) && !waiting(frame)) {
    leave_tail(last(), player.transport.motion_at(frame), frame);
  }
  player.transport.set_paused(frame, true);
}

void Arrangement::leave_tail(const Voice& voice, Motion motion, Frame frame) {
  const bool unheard = voice.placed_at == frame && voice.start == time_at(frame);
  if (declick_ == 0 || motion.paused || motion.resumed_at == frame || unheard) {
    return;
  }
  motion.speed = motion.speed_at(frame);
  motion.acceleration = 0;
  motion.time = time_at(frame);
  motion.first = frame;
  player.tails.push_back({voice, motion});
}

void Arrangement::add_overlay(Voice voice) {
  if (const auto late = late_starts_.find(voice.occurrence);
      late != late_starts_.end() && late->second.start > voice.start) {
    voice.events_from = voice.from = voice.song_time(late->second.start);
    voice.start = late->second.start;
    voice.sound.fade_in = voice.sound.fade_in.equal_power ? voice.sound.fade_in : late->second;
  }
  if (voice.start < voice.end) {
    player.overlays.push_back(std::move(voice));
  }
}

void Arrangement::add_pre_entry() {
  if (const auto late = late_starts_.find(last().occurrence);
      late != late_starts_.end() && !last().sound.fade_in.equal_power) {
    last().sound.fade_in = late->second;
  }
  Voice voice = last();
  voice.role = Voice::Role::edge;
  voice.events_to = voice.events_from;
  voice.end = voice.start;
  voice.start -= voice.from;
  voice.events_from = voice.from = SongTime::zero();
  voice.closing = Voice::Closing::end;
  add_overlay(std::move(voice));
}

void Arrangement::add_post_exit(Voice voice) {
  if (voice.segment->stems.empty()) {
    return;
  }
  voice.role = Voice::Role::edge;
  voice.from = voice.to();
  voice.start = voice.end;
  voice.end = voice.segment->length == kForever ? kNever : voice.player_time(voice.segment->length);
  voice.events_from = voice.from + kSeamGrace;
  voice.events_to = kForever;
  voice.closing = Voice::Closing::end;
  voice.sound.loop_after.reset();
  add_overlay(std::move(voice));
}

void Arrangement::reconcile(const Player& before, const Player& after, Frame frame) {
  const PlayerTime now = time_at(frame);
  const auto missing_from = [&](const Player& other, const Voice& voice) {
    return voice.start < now && now <= voice.end &&
           std::ranges::none_of(other.overlays, [&](const Voice& each) {
             return each.occurrence == voice.occurrence && each.role == voice.role &&
                    each.song_time(now) == voice.song_time(now);
           });
  };
  for (const Voice& voice : before.overlays) {
    if (now < voice.end && missing_from(after, voice)) {
      leave_tail(voice, before.transport.motion_at(frame), frame);
      cut_voice(player.overlays.emplace_back(voice), frame, Voice::Closing::cut);
    }
  }
  for (const Voice& voice : after.overlays) {
    if (missing_from(before, voice)) {
      late_starts_[voice.occurrence] = declick_fade(frame);
    }
  }
}

void Arrangement::finish() {
  const auto& spans = player.transport.motions();
  for (std::size_t at = 1; at < spans.size(); ++at) {
    const Motion& span = spans[at];
    for (const Voice& overlay : player.overlays) {
      const bool cut_later = overlay.end == span.time && overlay.cut_at > span.first;
      if (span.paused && overlay.start < span.time && (span.time < overlay.end || cut_later)) {
        leave_tail(overlay, spans[at - 1], span.first);
      }
    }
  }
}

void Arrangement::forget_before(Frame frame) {
  if (const Voice* current = player.voice_at(frame)) {
    player.voices.erase(player.voices.begin(),
                        player.voices.begin() + (current - player.voices.data()));
  }
  const PlayerTime time = time_at(frame);
  std::erase_if(player.overlays, [&](const Voice& overlay) { return overlay.end < time; });
  std::erase_if(late_starts_, [&](const auto& late) {
    return late.second.start + std::chrono::minutes{10} < time;
  });
  std::erase_if(player.notices, [&](const Notice& notice) { return notice.frame < frame; });
  std::erase_if(player.tails, [&](const Tail& tail) { return tail.motion.first < frame; });
  player.transport.forget_before(frame);
  player.gain.forget_before(frame);
  for (auto& [name, layer] : player.layers) {
    layer.forget_before(frame);
  }
}

}  // namespace beatd
