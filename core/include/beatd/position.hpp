#pragma once

#include <string_view>

#include "beatd/plan.hpp"

namespace beatd {

enum class PlayState { stopped, playing, paused };

/// Where a player is. The beat fields mean something only if `bpm` is not 0.
/// Its text is never freed, so that reading a position never allocates.
struct Position {
  PlayState state = PlayState::stopped;
  std::string_view segment;
  double seconds = 0;
  std::int64_t beat_index = 0;  ///< From 0 at the first downbeat.
  std::int64_t bar = 0;         ///< From 1; a pickup is bar 0.
  int beat_in_bar = 0;          ///< From 1.
  int beats_per_bar = 0;
  double beat_phase = 0;

  double elapsed_seconds = 0;  ///< Of music played; never goes back.
  double elapsed_beats = 0;    ///< Never goes back.
  std::int64_t loop_index = 0;

  double bpm = 0;  ///< Quarter notes a minute, as written.
  double heard_bpm = 0;
  std::string_view meter;
  double speed = 1;
};

Position position_at(const Player& player, ExactFrame frame);
/// Empty while the player is silent, or if its score lacks the feature.
std::optional<Reading> feature_at(const Player& player, std::string_view name, ExactFrame frame);

/// The position of a voice that is playing at a place in its song.
Position position_in(const Voice& voice, SongTime time, double speed);

/// Beats at a seam. A loop that is a sample too long or short still counts whole.
double whole_beats_at(const Score& score, SongTime time);

/// Beats played by the time a voice reaches a place in its song.
double elapsed_beats(const Voice& voice, SongTime time);

/// When a player has played that many beats. Empty if that lies outside the plan.
std::optional<PlayerTime> time_of_elapsed_beats(const Player& player, double beats);

}  // namespace beatd
