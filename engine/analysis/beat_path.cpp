#include "analysis/beat_path.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

namespace beatd {
namespace {

constexpr double kImpossible = -1e18;

struct BarPath {
  std::vector<int> numbers;
  double score = kImpossible;
};

BarPath best_bars(std::span<const double> gains, int length, double slip_cost) {
  const auto places = static_cast<std::size_t>(length);
  std::vector<double> scores(places, 0);
  scores.back() = 2;  // With little else to go by, music starts on a downbeat.
  std::vector<std::size_t> before_downbeat;
  for (const double gain : gains) {
    const auto best = std::ranges::max_element(scores);
    const bool slips = *best - slip_cost > scores.back();
    before_downbeat.push_back(slips ? static_cast<std::size_t>(best - scores.begin()) : places - 1);
    const double downbeat = (slips ? *best - slip_cost : scores.back()) + gain;
    std::ranges::shift_right(scores, 1);
    scores.front() = downbeat;
  }
  const auto best = std::ranges::max_element(scores);
  BarPath path{std::vector<int>(gains.size()), *best};
  auto place = static_cast<std::size_t>(best - scores.begin());
  for (std::size_t beat = gains.size(); beat-- > 0;) {
    path.numbers[beat] = static_cast<int>(place) + 1;
    place = place == 0 ? before_downbeat[beat] : place - 1;
  }
  return path;
}

}  // namespace

double chance_of(float log_odds) { return 1 / (1 + std::exp(-double{log_odds})); }

float odds_near(std::span<const float> odds, double seconds) {
  const auto frame =
      std::clamp<std::ptrdiff_t>(std::llround(seconds * kBeatFrameRate), 0, std::ssize(odds) - 1);
  return *std::max_element(odds.begin() + std::max<std::ptrdiff_t>(frame - 1, 0),
                           odds.begin() + std::min(frame + 2, std::ssize(odds)));
}

std::vector<double> likeliest_beats(std::span<const float> odds, BpmRange range) {
  // A state is a beat at a frame, with the gap that led to it. It pays for any change of gap.
  constexpr std::size_t kWidestStep = 3;
  constexpr double kChangeCost = 30;
  constexpr double kBeatBonus = 1.0;
  constexpr double kFloor = -6;
  const auto shortest = static_cast<std::size_t>(60 * kBeatFrameRate / range.highest);
  const std::size_t gaps =
      static_cast<std::size_t>(std::ceil(60 * kBeatFrameRate / range.lowest)) + 1 - shortest;
  const std::size_t memory = shortest + gaps;
  std::vector<double> scores(memory * gaps,
                             0);  // A ring. The music may have begun before the file.
  std::vector<std::uint8_t> earlier_gap((odds.size() + memory) * gaps);
  for (std::size_t frame = 0; frame < odds.size() + memory && !odds.empty(); ++frame) {
    const double gain =
        frame < odds.size() ? std::max<double>(odds[frame], kFloor) + kBeatBonus : 0;
    const std::size_t slot = frame % memory;
    for (std::size_t gap = 0; gap < gaps; ++gap) {
      const std::size_t back = shortest + gap;
      const double* before = &scores[(slot >= back ? slot - back : slot + memory - back) * gaps];
      const double step_cost = kChangeCost / static_cast<double>(back);
      std::pair best{before[gap], gap};
      double cost = 0;
      for (std::size_t step = 1; step <= kWidestStep; ++step) {
        cost += step_cost;
        for (const std::size_t other : {gap - step, gap + step}) {  // Below zero it wraps.
          best = other < gaps && before[other] - cost > best.first
                     ? std::pair{before[other] - cost, other}
                     : best;
        }
      }
      earlier_gap[frame * gaps + gap] = static_cast<std::uint8_t>(best.second);
      scores[slot * gaps + gap] = best.first + gain;
    }
  }
  // The ring now holds only frames past the end, so the path may leave in any phase.
  const auto last = static_cast<std::size_t>(std::ranges::max_element(scores) - scores.begin());
  std::size_t frame = odds.size() + (last / gaps + memory - odds.size() % memory) % memory;
  std::vector<double> beats;
  for (std::size_t gap = last % gaps; !odds.empty();) {
    if (frame < odds.size()) {
      const bool inside = frame > 0 && frame + 1 < odds.size();
      const double offset = inside ? peak_offset(odds[frame - 1], odds[frame], odds[frame + 1]) : 0;
      beats.push_back((static_cast<double>(frame) + offset) / kBeatFrameRate);
    }
    if (frame < shortest + gap) {
      break;
    }
    const std::size_t next_gap = earlier_gap[frame * gaps + gap];
    frame -= shortest + std::exchange(gap, next_gap);
  }
  std::ranges::reverse(beats);
  return beats;
}

std::vector<double> downbeat_gains(std::span<const double> beats, const BeatOdds& odds) {
  std::vector<double> gains;
  for (const double beat : beats) {
    const double share = std::clamp(
        chance_of(odds_near(odds.downbeat, beat)) / (chance_of(odds_near(odds.beat, beat)) + 0.02),
        0.02, 0.95);
    gains.push_back(std::log(share / (1 - share)));
  }
  return gains;
}

std::vector<int> likeliest_bars(std::span<const double> gains, std::span<const int> lengths,
                                bool may_slip) {
  constexpr double kSlipCost = 8;
  constexpr double kOddMeterCost = 0.03;  // For each beat, since most music is in four.
  BarPath best;
  for (const int length : lengths) {
    BarPath path = best_bars(gains, length, may_slip ? kSlipCost : -kImpossible);
    path.score -= length == 4 ? 0 : kOddMeterCost * static_cast<double>(gains.size());
    best = path.score > best.score ? std::move(path) : best;
  }
  return best.numbers;
}

}  // namespace beatd
