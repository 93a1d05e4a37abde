#pragma once

#include "analysis/beat_network.hpp"

/// From the network's odds to beats and bars.
namespace beatd {

struct BpmRange {
  double lowest = 55;
  double highest = 215;
};

double chance_of(float log_odds);
/// The best of the three frames around a time.
float odds_near(std::span<const float> odds, double seconds);

/// The likeliest times of the beats, in seconds, for a tempo that changes only a little at each.
std::vector<double> likeliest_beats(std::span<const float> odds, BpmRange range);

/// The number of each beat in its bar, from 1, for one of these lengths of bar. A short or long bar
/// is allowed only if `may_slip`, and then only for good reason.
std::vector<int> likeliest_bars(std::span<const double> gains, std::span<const int> lengths,
                                bool may_slip);

/// The log odds that each beat is a downbeat.
std::vector<double> downbeat_gains(std::span<const double> beats, const BeatOdds& odds);

}  // namespace beatd
