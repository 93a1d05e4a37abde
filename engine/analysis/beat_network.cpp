#include "analysis/beat_network.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <numeric>

namespace beatd {
namespace {

constexpr std::size_t kChannels = 32;
constexpr std::array<std::size_t, 10> kDilations{1, 2, 4, 8, 16, 32, 64, 1, 3, 9};
/// Frames either way that an output depends on.
constexpr std::size_t kReach =
    2 * std::accumulate(kDilations.begin(), kDilations.end(), std::size_t{1});
constexpr std::size_t kStretch = 4000;

constexpr std::size_t kWeightCount = (kBeatBands * 2 * 3 + 1) * kChannels +
                                     kDilations.size() * (6 * kChannels + 2) * kChannels +
                                     2 * (kChannels + 1);
constexpr auto kWeights =
    std::bit_cast<std::array<float, kWeightCount>>(std::array<std::uint32_t, kWeightCount>{
#include "beat_weights.inc"
    });

/// Values by frame and channel, with silence on either side.
struct Sheet {
  static constexpr std::size_t kMargin = 132;

  Sheet(std::size_t frame_count, std::size_t channel_count)
      : frames(frame_count), channels(channel_count), values((frames + 2 * kMargin) * channels) {}
  float* frame(std::size_t index) { return &values[(kMargin + index) * channels]; }

  std::size_t frames;
  std::size_t channels;
  std::vector<float> values;
};

constexpr std::size_t kChannelsAtOnce = 8;
using Lanes = float __attribute__((vector_size(kChannelsAtOnce * sizeof(float))));

enum class Finish { rectify, add };

/// Returns the weights that follow this layer's.
[[gnu::always_inline]] inline const float* convolve(const float* weights, Sheet& in,
                                                    std::size_t taps, std::size_t dilation,
                                                    Finish finish, Sheet& out) {
  constexpr std::size_t kTogether = 3;  // Frames that share each weight while it is in a register.
  const float* const biases = weights + taps * in.channels * kChannels;
  for (std::size_t first = 0; first < in.frames; first += kTogether) {
    std::array<std::array<Lanes, kChannels / kChannelsAtOnce>, kTogether> sums{};
    const float* weight = weights;
    for (std::size_t tap = 0; tap < taps; ++tap) {
      const float* input =
          in.frame(first) - taps / 2 * dilation * in.channels + tap * dilation * in.channels;
      for (std::size_t channel = 0; channel < in.channels; ++channel) {
#pragma GCC unroll 4
        for (std::size_t part = 0; part < kChannels / kChannelsAtOnce;
             ++part, weight += kChannelsAtOnce) {
          Lanes lanes;
          std::memcpy(&lanes, weight, sizeof lanes);
#pragma GCC unroll 4
          for (std::size_t row = 0; row < kTogether; ++row) {
            sums[row][part] += lanes * input[row * in.channels + channel];
          }
        }
      }
    }
    const auto totals = std::bit_cast<std::array<std::array<float, kChannels>, kTogether>>(sums);
    for (std::size_t row = 0; row < std::min(kTogether, in.frames - first); ++row) {
      float* const result = out.frame(first + row);
      for (std::size_t index = 0; index < kChannels; ++index) {
        const float sum = totals[row][index] + biases[index];
        result[index] = finish == Finish::add ? result[index] + sum : std::max(sum, 0.0F);
      }
    }
  }
  return biases + kChannels;
}

/// Returns the weights of the output layer.
[[gnu::always_inline]] inline const float* hear(Sheet& input, Sheet& state) {
  Sheet hidden(input.frames, kChannels);
  const float* weights = convolve(kWeights.data(), input, 3, 1, Finish::rectify, state);
  for (const std::size_t dilation : kDilations) {
    weights = convolve(weights, state, 5, dilation, Finish::rectify, hidden);
    weights = convolve(weights, hidden, 1, 1, Finish::add, state);
  }
  return weights;
}

#ifdef __x86_64__
[[gnu::target("avx2,fma")]] const float* hear_with_avx2(Sheet& input, Sheet& state) {
  return hear(input, state);
}
#endif

const float* hear_fastest(Sheet& input, Sheet& state) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return hear_with_avx2(input, state);
  }
#endif
  return hear(input, state);
}

}  // namespace

void BeatNetwork::push(const BandLevels::Levels& levels) {
  levels_.push_back(levels);
  if (levels_.size() == kStretch) {
    run(false);
  }
}

BeatOdds BeatNetwork::finish() {
  run(true);
  return std::move(odds_);
}

void BeatNetwork::run(bool to_the_end) {
  const std::size_t frames = levels_.size();
  Sheet input(frames, 2 * kBeatBands);
  for (std::size_t frame = 0; frame < frames; ++frame) {
    for (std::size_t band = 0; band < kBeatBands; ++band) {
      const float level = levels_[frame][band];
      input.frame(frame)[band] = level / 4;
      input.frame(frame)[kBeatBands + band] =
          std::max(0.0F, level - (frame > 0 ? levels_[frame - 1][band] : 0));
    }
  }
  Sheet state(frames, kChannels);
  const float* weights = hear_fastest(input, state);
  for (std::size_t frame = context_; frame < (to_the_end ? frames : frames - kReach); ++frame) {
    std::array sums{weights[2 * kChannels], weights[2 * kChannels + 1]};
    for (std::size_t index = 0; index < 2 * kChannels; ++index) {
      sums[index % 2] += state.frame(frame)[index / 2] * weights[index];
    }
    odds_.beat.push_back(sums[0]);
    odds_.downbeat.push_back(sums[1]);
  }
  levels_.erase(levels_.begin(),
                levels_.end() - static_cast<std::ptrdiff_t>(std::min(frames, 2 * kReach)));
  context_ = kReach;
}

}  // namespace beatd
