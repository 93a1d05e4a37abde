#include "beatd/grid.hpp"

#include "beatd/search.hpp"

namespace beatd {
namespace {

/// The even points of a grid, before swing and offset.
class Lattice {
 public:
  Lattice(const MeterMap& meters, const Grid& grid) : meters_(meters), grid_(grid) {
    if (grid.unit != Grid::Unit::note) {
      return;
    }
    for (const auto& section : meters.sections()) {
      std::int64_t index = 0;
      if (!runs_.empty()) {
        const double notes = (section.quarter - runs_.back().quarter) / grid.quarters;
        index = runs_.back().index + std::llround(std::ceil(notes - 1e-6));
      }
      runs_.push_back({section.quarter, index});
    }
  }

  [[nodiscard]] Quarters point(std::int64_t index) const {
    if (grid_.unit == Grid::Unit::beat) {
      return meters_.beat_start(index);
    }
    if (grid_.unit == Grid::Unit::bar) {
      return meters_.bar_start(1 + index * grid_.bars);
    }
    const auto run = piece_at(runs_, index, &Run::index);
    return run->quarter + static_cast<double>(index - run->index) * grid_.quarters;
  }

  /// Within one of the last index at or before a place.
  [[nodiscard]] std::int64_t index_near(Quarters quarter) const {
    if (grid_.unit == Grid::Unit::beat) {
      return meters_.place_at(quarter).beat_index;
    }
    if (grid_.unit == Grid::Unit::bar) {
      return (meters_.place_at(quarter).bar - 1) / grid_.bars;
    }
    const auto run = piece_at(runs_, quarter, &Run::quarter);
    return run->index + static_cast<std::int64_t>((quarter - run->quarter) / grid_.quarters);
  }

  [[nodiscard]] bool second_of_pair(std::int64_t index) const {
    const auto origin = runs_.empty() ? 0 : piece_at(runs_, index, &Run::index)->index;
    return (index - origin) % 2 != 0;
  }

 private:
  struct Run {
    Quarters quarter;
    std::int64_t index;
  };

  const MeterMap& meters_;
  const Grid& grid_;
  std::vector<Run> runs_;
};

Quarters swung_point(const Lattice& lattice, const Grid& grid, std::int64_t index) {
  if (grid.swing == 0.5 || !lattice.second_of_pair(index)) {
    return lattice.point(index);
  }
  const Quarters before = lattice.point(index - 1);
  return before + grid.swing * (lattice.point(index + 1) - before);
}

}  // namespace

std::vector<GridPoint> grid_points(const Score& score, const Grid& grid, Region region) {
  std::vector<GridPoint> points;
  if (!score.tempo || region.start >= region.end) {
    return points;
  }
  const Lattice lattice(score.meters, grid);
  const Quarters first = score.tempo->quarter_at(region.start - SongTime{1}) + -grid.offset;
  for (auto index = lattice.index_near(first) - 2;; ++index) {
    const SongTime time = score.tempo->time_of(swung_point(lattice, grid, index) + grid.offset);
    if (time >= region.end) {
      return points;
    }
    if (time >= region.start) {
      points.push_back({index, time});
    }
  }
}

}  // namespace beatd
