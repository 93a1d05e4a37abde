#pragma once

#include <vector>

#include "formats/map_file.hpp"

namespace beatd {

/// Something that a chart does to time, at a place in quarter notes.
struct TimingEvent {
  /// At one place they happen in this order. The beat there sounds after a delay, before a stop.
  enum class Kind { bpm, delay, stop, warp };

  double quarter = 0;
  Kind kind = Kind::bpm;
  double value = 0;  ///< Quarter notes a minute, seconds, or quarter notes skipped.

  bool operator==(const TimingEvent&) const = default;
};

/// Quarter note 0 is at `start` seconds, and the tempo is `opening_bpm` until an event changes it.
/// A negative tempo or stop turns time back, and the beats until it has caught up take no time.
/// Throws Error.
TempoMap tempo_from_events(double start, double opening_bpm, std::vector<TimingEvent> events,
                           MapFile& map);

/// The nearest tempo that a map can hold. Sections have their own times, so later beats are exact.
double playable_bpm(double bpm);
/// Warns of a tempo that is slower than that.
void doubt_slow_tempo(double bpm, MapFile& map, std::size_t line = 0);

}  // namespace beatd
