#include "conductor/arrangement.hpp"

#include <algorithm>

#include "beatd/position.hpp"

namespace beatd {

void cut_voice(Voice& voice, const Transport& transport, Frame frame, Voice::Closing closing) {
  voice.end = transport.time_at(frame);
  voice.events_to = std::min(voice.events_to, voice.to());
  voice.closing = closing;
  voice.sound.rings_out = false;
  voice.cut_at = frame;
}

Fade declick_fade(const Transport& transport, Frame frame, FrameCount declick) {
  const Motion& motion = transport.motion_at(frame);
  const double seconds = to_seconds(transport.rate().duration(declick));
  return {transport.time_at(frame),
          song_time(motion.paused ? 0 : seconds * motion.speed_at(frame))};
}

bool Arrangement::stopped(Frame frame) const {
  return player.voices.empty() || (last().end <= time_at(frame) && !last().goes_on());
}

std::size_t Arrangement::overlays_after(PlayerTime time) const {
  return static_cast<std::size_t>(
      std::ranges::count_if(player.overlays, [&](const Voice& each) { return each.end > time; }));
}

void Arrangement::append(Voice voice) {
  if (!player.voices.empty()) {
    voice.played_before = last().played_before + (last().end - last().start);
    voice.beats_before = elapsed_beats(last(), last().to());
  }
  player.voices.push_back(std::move(voice));
}

void Arrangement::cut(Frame frame, Voice::Closing closing) {
  if (in_gap(frame)) {
    std::erase_if(player.overlays,
                  [&](const Voice& each) { return each.occurrence == last().occurrence; });
    last().start = time_at(frame);
    last().placed_at = frame;
  } else if (stopped(frame)) {
    return;
  }
  cut_voice(last(), player.transport, frame, closing);
}

void Arrangement::cut_overlays(Frame frame) {
  const PlayerTime now = time_at(frame);
  std::erase_if(player.overlays, [&](const Voice& each) { return each.start >= now; });
  for (Voice& overlay : player.overlays) {
    if (overlay.end > now) {
      cut_voice(overlay, player.transport, frame, Voice::Closing::cut);
    }
  }
  if (!player.voices.empty() && last().cut_at == frame) {
    last().sound.rings_out = false;
  }
}

void Arrangement::ring_out(SongTime fade) {
  const Segment& segment = *last().segment;
  const SongTime from = last().to();
  const bool at_post_exit =
      segment.exit < segment.length && std::chrono::abs(from - segment.exit) <= kSeamGrace;
  const bool more_audio = from < segment.length || last().sound.loop_after;
  if (segment.stems.empty() || !more_audio || (fade == SongTime::zero() && !at_post_exit)) {
    return;
  }
  Voice voice = last();
  voice.from = from;
  voice.start = voice.end;
  voice.closing = Voice::Closing::end;
  voice.cut_at = {};
  if (fade > SongTime::zero()) {
    voice.role = Voice::Role::fade;
    voice.end = voice.start + fade;
    voice.sound.fade_out = {voice.start, fade, true};
  } else {
    voice.role = Voice::Role::post_exit;
    voice.end = segment.length == kForever ? kNever : voice.player_time(segment.length);
    voice.events_from = segment.exit + kSeamGrace;
    voice.events_to = kForever;
    voice.sound.loop_after.reset();
  }
  player.overlays.push_back(std::move(voice));
  last().sound.rings_out = true;
}

void Arrangement::add_pre_entry() {
  if (last().from != last().segment->entry || last().from <= SongTime::zero()) {
    return;
  }
  Voice& voice = player.overlays.emplace_back(last());
  voice.role = Voice::Role::pre_entry;
  voice.events_to = voice.events_from;
  voice.end = voice.start;
  voice.start -= voice.from;
  voice.events_from = voice.from = SongTime::zero();
  voice.closing = Voice::Closing::end;
  voice.sound.loop_after.reset();
}

void Arrangement::forget_before(Frame frame) {
  if (const Voice* current = player.voice_at(frame)) {
    player.voices.erase(player.voices.begin(),
                        player.voices.begin() + (current - player.voices.data()));
  }
  const PlayerTime time = time_at(frame);
  std::erase_if(player.overlays, [&](const Voice& overlay) { return overlay.end < time; });
  player.transport.forget_before(frame);
  player.gain.forget_before(frame);
  for (auto& [name, layer] : player.layers) {
    layer.forget_before(frame);
  }
}

}  // namespace beatd
