#include "analysis/band_levels.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace beatd {

BandLevels::BandLevels(double rate) : size_(frame_size(rate, 0.046)), fft_(size_) {
  // Even in hertz at the bottom, where bins are scarce, and in octaves at the top.
  constexpr double kKnee = 330;
  const auto edge = [&](std::size_t index) {
    const double part = static_cast<double>(index) / (kBeatBands + 1);
    return ((30 + kKnee) * std::pow((10'000 + kKnee) / (30 + kKnee), part) - kKnee) *
           static_cast<double>(size_) / rate;
  };
  for (std::size_t index = 0; index < kBeatBands; ++index) {
    const double low = edge(index);
    const double middle = edge(index + 1);
    const double high = edge(index + 2);
    Band& band = bands_.emplace_back(Band{std::min(static_cast<std::size_t>(low) + 1, size_ / 2)});
    for (std::size_t each = band.first; each < size_ / 2 && static_cast<double>(each) < high;
         ++each) {
      const auto bin = static_cast<double>(each);
      band.weights.push_back(static_cast<float>(
          std::min((bin - low) / (middle - low), (high - bin) / (high - middle))));
    }
  }
}

BandLevels::Levels BandLevels::of(std::span<const float> frame) {
  constexpr float kQuietest = 2e-5F;
  constexpr float kFall = 0.998F;  // To a third in 10 s.
  const auto magnitudes = fft_.magnitudes(frame);
  Levels levels{};
  std::ranges::transform(bands_, levels.begin(), [&](const Band& band) {
    return std::inner_product(band.weights.begin(), band.weights.end(), &magnitudes[band.first],
                              0.0F);
  });
  reference_ = std::max(
      {reference_ * kFall, std::reduce(levels.begin(), levels.end()) / kBeatBands, kQuietest});
  for (float& level : levels) {
    level = std::log(1 + 30 * level / reference_);
  }
  return levels;
}

}  // namespace beatd
