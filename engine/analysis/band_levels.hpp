#pragma once

#include <array>

#include "analysis/signal.hpp"

namespace beatd {

constexpr double kBeatFrameRate = 50;
constexpr double kBeatSampleRate = 22'050;
constexpr std::size_t kBeatBands = 64;

/// What the beat network hears: log levels in bands from 30 Hz to 10 kHz, against the loudness of
/// the last seconds, so that neither the gain nor the rate of a file matters.
class BandLevels {
 public:
  using Levels = std::array<float, kBeatBands>;

  explicit BandLevels(double rate);

  [[nodiscard]] std::size_t size() const { return size_; }
  /// Takes the frames in order.
  Levels of(std::span<const float> frame);

 private:
  struct Band {
    std::size_t first;
    std::vector<float> weights{};
  };

  std::size_t size_;
  RealFft fft_;
  std::vector<Band> bands_;
  float reference_ = 0;
};

}  // namespace beatd
