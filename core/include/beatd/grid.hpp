#pragma once

#include <string>
#include <vector>

#include "beatd/segment.hpp"

namespace beatd {

/// A regular series of points in a score.
struct Grid {
  enum class Unit { beat, bar, note };

  Unit unit = Unit::beat;
  int bars = 1;         ///< For Unit::bar: bars from one point to the next.
  double quarters = 1;  ///< For Unit::note: the note's length.
  double swing = 0.5;   ///< Where the second point of each pair falls in the pair; 0.5 is even.
  double offset = 0;    ///< Quarter notes added to every point.
  std::string name{};   ///< As it is spelled in topics.

  static Grid beat() { return {.name = "beat"}; }
  static Grid bar() { return {.unit = Unit::bar, .name = "bar"}; }
};

struct GridPoint {
  std::int64_t index = 0;  ///< 0 at the first downbeat.
  SongTime time{};
};

/// The points in a region; none if the score has no tempo. Each is computed from the map.
/// A grid of notes runs across bar lines, and starts again at each change of meter.
std::vector<GridPoint> grid_points(const Score& score, const Grid& grid, Region region);

}  // namespace beatd
