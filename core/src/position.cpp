#include "beatd/position.hpp"

#include "beatd/search.hpp"

namespace beatd {

double whole_beats_at(const Score& score, SongTime time) {
  const double beats = score.beats_at(time);
  if (!score.tempo) {
    return beats;
  }
  const SongTime nearest = score.tempo->time_of(score.meters.beat_start(std::llround(beats)));
  return std::chrono::abs(nearest - time) <= kSeamGrace ? std::round(beats) : beats;
}

double elapsed_beats(const Voice& voice, SongTime time) {
  const Score& score = *voice.segment->score;
  double beats = score.beats_at(time);
  if (!voice.was_cut() && time >= voice.to() - kSeamGrace) {
    const double last = whole_beats_at(score, voice.to());
    beats = time >= voice.to() ? last : std::min(beats, last);
  }
  return voice.beats_before + std::max(0.0, beats - whole_beats_at(score, voice.from));
}

std::optional<PlayerTime> time_of_elapsed_beats(const Player& player, double beats) {
  if (player.voices.empty() || beats < player.voices.front().beats_before) {
    return std::nullopt;
  }
  const Voice& voice = *piece_at(player.voices, beats, &Voice::beats_before);
  const Score& score = *voice.segment->score;
  if (!score.tempo) {
    return std::nullopt;
  }
  const double in_score = beats - voice.beats_before + whole_beats_at(score, voice.from);
  const SongTime time = score.tempo->time_of(score.meters.quarter_of_beats(in_score));
  return voice.player_time(std::max(time, voice.from));
}

Position position_in(const Voice& voice, SongTime time, double speed) {
  Position position;
  position.state = PlayState::playing;
  position.segment = voice.segment->name;
  position.seconds = to_seconds(time);
  position.elapsed_seconds =
      to_seconds(voice.played_before + std::max(time - voice.from, SongTime::zero()));
  position.elapsed_beats = elapsed_beats(voice, time);
  position.loop_index = voice.loop_index;
  position.speed = speed;

  const Score& score = *voice.segment->score;
  if (score.tempo) {
    const Quarters quarter = score.tempo->quarter_at(time);
    const BeatPlace place = score.meters.place_at(quarter);
    position.beat_index = place.beat_index;
    position.bar = place.bar;
    position.beat_in_bar = place.beat_in_bar;
    position.beats_per_bar = place.meter->beats();
    position.beat_phase = place.phase;
    position.meter = place.meter->name();
    position.bpm = score.tempo->bpm_at(quarter);
    position.heard_bpm = position.bpm * speed;
  }
  return position;
}

std::optional<Reading> feature_at(const Player& player, std::string_view name, ExactFrame frame) {
  const Position position = position_at(player, frame);
  if (position.state != PlayState::playing) {
    return std::nullopt;
  }
  const Features& features = player.voice_at(frame)->segment->score->features;
  const auto feature = features.find(name);
  return feature != features.end()
             ? feature->second->read_at(song_time(position.seconds), position.speed)
             : std::nullopt;
}

Position position_at(const Player& player, ExactFrame frame) {
  const Motion& motion = player.transport.motion_at(frame.floor());
  const double speed = motion.speed_at(frame);
  const Voice* voice = player.voice_at(frame);
  if (voice == nullptr) {
    Position nothing;
    nothing.speed = speed;
    return nothing;
  }
  const PlayerTime time = player.transport.time_at(frame);
  Position position = position_in(*voice, voice->song_time(std::min(time, voice->end)), speed);
  if (time >= voice->end && frame.floor() >= voice->cut_at) {
    position.state = PlayState::stopped;
  } else if (motion.paused) {
    position.state = PlayState::paused;
  }
  return position;
}

}  // namespace beatd
