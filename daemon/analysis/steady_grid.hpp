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

/// The one grid that the beats keep to from first to last, if there is one. Some may be strays, or
/// lie halfway. With `known_period`, only the offset is looked for.
std::optional<SteadyGrid> steady_grid(std::span<const double> beats, Attacks attacks,
                                      std::optional<double> known_period);

}  // namespace beatd
