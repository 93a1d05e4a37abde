#pragma once

#include <optional>
#include <string>
#include <variant>

#include "beatd/cues.hpp"
#include "beatd/feature.hpp"
#include "beatd/meter.hpp"
#include "beatd/tempo_map.hpp"

namespace beatd {

/// Both count from 1. The beat may have a fraction.
struct BarBeat {
  std::int64_t bar = 1;
  double beat = 1;
};

struct CueName {
  std::string name;
};

/// A place in a song, as a person names it.
using Place = std::variant<SongTime, BarBeat, CueName>;

/// What is known of a piece of music. It knows nothing of playback.
struct Score {
  std::optional<TempoMap> tempo;  ///< Without one there are cues, but no beats.
  MeterMap meters;
  CueList cues;
  Features features{};

  /// Of the tempo and the meters alone.
  [[nodiscard]] Hash grid_hash() const;
  /// Throws if the score has no such place.
  [[nodiscard]] SongTime time_of(const Place& place) const;
  /// Beats from the first downbeat, with their fraction; 0 without a tempo.
  [[nodiscard]] double beats_at(SongTime time) const;
};

/// Throws if the bar has no such beat.
Quarters quarter_of(const MeterMap& meters, BarBeat place);

}  // namespace beatd
