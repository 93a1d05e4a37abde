#pragma once

#include <optional>
#include <span>

/// Finding the click to which music was made.
namespace beatd {

/// A beat every `period` seconds, and one of them at `offset`.
struct SteadyGrid {
  double period = 0;
  double offset = 0;
};

/// How sharply the sound rises, every few milliseconds.
struct Attacks {
  std::span<const float> levels;
  double per_second = 0;
};

/// The one grid that most beats keep to, if there is one. Some may be strays, or lie halfway. Its
/// period is near `period`; with `exactly`, only the offset is looked for.
std::optional<SteadyGrid> steady_grid(std::span<const double> beats, Attacks attacks, double period,
                                      bool exactly);

/// Whether the music starts or ends away from the grid, as with a change of tempo or a bar of 7/8.
/// Music that leaves it and comes back has kept to its click.
bool leaves_for_good(std::span<const double> beats, Attacks attacks, SteadyGrid grid);

}  // namespace beatd
