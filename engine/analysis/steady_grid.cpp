#include "analysis/steady_grid.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

namespace beatd {
namespace {

/// The beats as arrows on a dial that turns once in a period, added up.
std::complex<double> resultant(std::span<const double> beats, double period) {
  std::complex<double> sum;
  for (const double beat : beats) {
    sum += std::polar(1.0, 2 * std::numbers::pi * beat / period);
  }
  return sum;
}

/// Searches around a period, ever more finely over ever more of the song.
double best_period(std::span<const double> beats, double period) {
  double width = 0.06;
  for (std::size_t count = std::min<std::size_t>(256, beats.size());;
       count = std::min(2 * count, beats.size())) {
    const auto middle = beats.subspan((beats.size() - count) / 2, count);
    const double step = period / (middle.back() - middle.front()) / 64;
    const double centre = period;
    double strongest = 0;
    for (auto index = -std::lround(width / step); index <= std::lround(width / step); ++index) {
      const double tried = centre * (1 + static_cast<double>(index) * step);
      if (const double strength = std::abs(resultant(middle, tried / 2)); strength > strongest) {
        strongest = strength;
        period = tried;
      }
    }
    if (width = 48 * step; count == beats.size()) {
      return period;
    }
  }
}

/// How much the sound rises on the points of a grid, from one time to another.
double sharpness(Attacks attacks, SteadyGrid grid, double from, double to) {
  double sum = 0;
  for (auto beat = std::llround((from - grid.offset) / grid.period);
       beat <= std::llround((to - grid.offset) / grid.period); ++beat) {
    const double at = (grid.offset + static_cast<double>(beat) * grid.period) * attacks.per_second;
    if (const auto index = static_cast<std::size_t>(std::max(at, 0.0));
        at >= 0 && index + 1 < attacks.levels.size()) {
      sum += std::lerp(attacks.levels[index], attacks.levels[index + 1], at - std::floor(at));
    }
  }
  return sum;
}

/// To the nearest half of a beat a minute.
double rounded(double period) { return 60 / (std::round(2 * 60 / period) / 2); }

/// Moves both ends of a grid onto the attacks. A tempo that is nearly round is taken to be so.
SteadyGrid sharpen(SteadyGrid grid, Attacks attacks, double from, double to, bool keeps_period) {
  const double middle =
      grid.offset + std::round(((from + to) / 2 - grid.offset) / grid.period) * grid.period;
  const auto best_offset = [&](double period) {
    std::pair best{-1.0, SteadyGrid{}};
    for (int shift = -25; shift <= 25; ++shift) {
      const SteadyGrid tried{period, middle + shift * 0.001};
      const double score = sharpness(attacks, tried, from, to) * (1 - std::abs(shift) * 0.004);
      best = score > best.first ? std::pair{score, tried} : best;
    }
    return best;
  };
  auto best = best_offset(grid.period);
  if (keeps_period) {
    return best.second;
  }
  for (int drift = -30; drift <= 30; drift += 2) {
    const auto tried = best_offset(grid.period * (1 + drift * 0.001 / (to - from)));
    best = tried.first > best.first ? tried : best;
  }
  const double round_period = rounded(best.second.period);
  const auto round = best_offset(round_period);
  const bool near = std::abs(round_period / best.second.period - 1) * (to - from) < 0.012;
  return near && round.first > 0.9 * best.first ? round.second : best.second;
}

}  // namespace

std::optional<SteadyGrid> steady_grid(std::span<const double> beats, Attacks attacks, double period,
                                      bool exactly) {
  constexpr double kTight = 0.022;  // Seconds.
  constexpr double kMost = 0.85;
  const auto share_near = [&](SteadyGrid grid, double within) {
    const auto near = [&](double beat) {
      return std::abs(std::remainder(beat - grid.offset, grid.period)) < within;
    };
    return static_cast<double>(std::ranges::count_if(beats, near)) /
           static_cast<double>(beats.size());
  };
  const auto place = [&](double tried) {
    const double offset = std::arg(resultant(beats, tried / 2)) / (4 * std::numbers::pi) * tried;
    const SteadyGrid on{tried, offset};
    const SteadyGrid off{tried, offset + tried / 2};
    return share_near(off, kTight) > share_near(on, kTight) ? off : on;
  };
  const SteadyGrid grid = place(exactly ? period : best_period(beats, period));
  if (exactly || share_near({grid.period / 2, grid.offset}, kTight) >= kMost) {
    return sharpen(grid, attacks, beats.front(), beats.back(), exactly);
  }
  // A band that plays loosely to a click strays and comes back. Without one it would not stay near
  // a round tempo for hundreds of beats.
  constexpr std::size_t kLongSong = 256;
  constexpr double kLoose = 0.055;
  const SteadyGrid click = place(rounded(grid.period));
  if (beats.size() >= kLongSong && share_near(click, std::min(kLoose, click.period / 6)) >= kMost) {
    return sharpen(click, attacks, beats.front(), beats.back(), true);
  }
  return std::nullopt;
}

bool leaves_for_good(std::span<const double> beats, Attacks attacks, SteadyGrid grid) {
  constexpr double kNear = 0.04;  // Seconds.
  constexpr double kFar = 0.07;
  constexpr int kMostStrays = 7;
  const auto attack_near = [&](double time) {
    return sharpness(attacks, {1 / attacks.per_second, time}, time - kNear, time + kNear);
  };
  const auto strays = [&](double beat) {
    const double off = std::remainder(beat - grid.offset, grid.period);
    if (std::abs(off) < kFar) {
      return std::abs(off) < kNear ? -1 : 0;
    }
    // Beats that lie halfway are syncopation, unless nothing sounds on the grid.
    return grid.period / 2 - std::abs(off) > kNear ||
                   attack_near(beat - off) < attack_near(beat) / 10
               ? 1
               : 0;
  };
  const auto starts_away = [&](const auto& first, const auto& end) {
    int count = 0;
    return std::any_of(first, end,
                       [&](double beat) { return (count += strays(beat)) > kMostStrays; });
  };
  return starts_away(beats.begin(), beats.end()) || starts_away(beats.rbegin(), beats.rend());
}

}  // namespace beatd
