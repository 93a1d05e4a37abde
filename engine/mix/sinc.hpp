#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace beatd {

/// A moving place in a run of source samples, in 32.32 fixed point.
struct SincCursor {
  static constexpr double kOne = 4294967296.0;

  std::int64_t position = 0;
  std::int64_t step = 0;    ///< Added to `position` after each frame.
  std::int64_t change = 0;  ///< Added to `step` after each frame.

  [[nodiscard]] SincCursor after(std::int64_t frames) const {
    return {position + step * frames + change * frames * (frames - 1) / 2, step + change * frames,
            change};
  }
};

/// A Kaiser-windowed sinc that reads stereo audio at any position. It keeps no state, so the
/// position is exact by construction. Images and aliases are more than 100 dB down.
class SincKernel {
 public:
  /// The most source frames for each output frame: 768 kHz at speed 4 on an 8 kHz device.
  static constexpr int kMaxStep = 512;
  /// The most that reach() can be.
  static constexpr int kMaxReach = 56 * kMaxStep + 8;

  /// [any thread but the audio thread] Builds the kernels for a range of steps, once each.
  static void prepare(double lowest_step, double highest_step);
  /// [audio thread] A kernel whose cut-off suits that step; null if it was not prepared.
  static const SincKernel* for_step(double step) noexcept;

  /// Samples that are read on each side of a position.
  [[nodiscard]] int reach() const { return taps_ / 2; }

  /// [audio thread] Position 0 is the sample at `source[channel][reach() - 1]`.
  void read(std::array<const float*, 2> source, SincCursor cursor, int frames,
            std::array<float*, 2> out) const noexcept;

  /// Eight taps of one phase, as quadratics in the fraction of that phase.
  struct alignas(32) Taps {
    std::array<std::array<float, 8>, 3> terms;
  };

 private:
  explicit SincKernel(double stretch);

  int taps_;
  int phase_bits_;
  std::vector<Taps> table_;
};

}  // namespace beatd
