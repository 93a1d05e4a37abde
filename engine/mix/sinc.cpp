#include "mix/sinc.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <memory>
#include <mutex>
#include <numbers>

namespace beatd {
namespace {

// With these the pass band is flat to 87% of the lower Nyquist frequency and the stop band,
// 110 dB down, starts at that frequency.
constexpr double kBaseTaps = 112;
constexpr double kKaiserBeta = 11.2;
constexpr double kCutoff = 0.934;
constexpr int kBasePhaseBits = 5;

/// Reading faster needs a lower cut-off. Kernels come in semitones, and the next one up is used.
constexpr int kBandsPerOctave = 12;
constexpr int kBands = 9 * kBandsPerOctave + 1;

constexpr std::size_t kLanes = 8;
using Vector = float __attribute__((vector_size(kLanes * sizeof(float))));

std::array<std::atomic<const SincKernel*>, kBands> ready_kernels;

std::size_t band_of(double step) {
  const double band = std::ceil(std::log2(std::max(step, 1.0)) * kBandsPerOctave - 1e-9);
  return static_cast<std::size_t>(std::min<double>(band, kBands - 1));
}

double impulse(double distance, double stretch) {
  const double across = distance / (kBaseTaps / 2 * stretch);
  if (std::abs(across) >= 1) {
    return 0;
  }
  static const double peak = std::cyl_bessel_i(0.0, kKaiserBeta);
  const double window = std::cyl_bessel_i(0.0, kKaiserBeta * std::sqrt(1 - across * across)) / peak;
  const double angle = std::numbers::pi * kCutoff * distance / stretch;
  return kCutoff / stretch * window * (angle == 0 ? 1 : std::sin(angle) / angle);
}

struct Convolution {
  const SincKernel::Taps* table;
  std::int64_t groups;
  int phase_bits;
  std::array<const float*, 2> source;
  SincCursor cursor;
  int frames;
  std::array<float*, 2> out;
};

[[gnu::always_inline]] inline void convolve(Convolution job) {
  for (int frame = 0; frame < job.frames; ++frame) {
    const std::int64_t whole = job.cursor.position >> 32;
    const std::int64_t phase = (job.cursor.position & 0xFFFFFFFF) << job.phase_bits;
    const float part = static_cast<float>(phase & 0xFFFFFFFF) * 0x1p-32F;
    const SincKernel::Taps* taps = job.table + (phase >> 32) * job.groups;
    const float* left = job.source[0] + whole;
    const float* right = job.source[1] + whole;

    Vector left_sum{};
    Vector right_sum{};
#pragma GCC unroll 4
    for (std::int64_t group = 0; group < job.groups; ++group, left += kLanes, right += kLanes) {
      Vector constant;
      Vector linear;
      Vector square;
      Vector samples;
      std::memcpy(&constant, taps[group].terms[0].data(), sizeof(Vector));
      std::memcpy(&linear, taps[group].terms[1].data(), sizeof(Vector));
      std::memcpy(&square, taps[group].terms[2].data(), sizeof(Vector));
      const Vector weights = constant + part * (linear + part * square);
      std::memcpy(&samples, left, sizeof(Vector));
      left_sum += weights * samples;
      std::memcpy(&samples, right, sizeof(Vector));
      right_sum += weights * samples;
    }
    // Both channels are folded in one vector: left in the low half, right in the high.
    Vector sum = __builtin_shufflevector(left_sum, right_sum, 0, 1, 2, 3, 8, 9, 10, 11) +
                 __builtin_shufflevector(left_sum, right_sum, 4, 5, 6, 7, 12, 13, 14, 15);
    sum += __builtin_shufflevector(sum, sum, 2, 3, 0, 1, 6, 7, 4, 5);
    sum += __builtin_shufflevector(sum, sum, 1, 0, 3, 2, 5, 4, 7, 6);
    job.out[0][frame] = sum[0];
    job.out[1][frame] = sum[4];
    job.cursor = job.cursor.after(1);
  }
}

#ifdef __x86_64__
[[gnu::target("avx2,fma")]] void convolve_avx2(const Convolution& job) { convolve(job); }
#endif

}  // namespace

SincKernel::SincKernel(double stretch)
    : taps_(static_cast<int>(std::ceil(kBaseTaps * stretch / kLanes) * kLanes)),
      phase_bits_(std::max(0, kBasePhaseBits - static_cast<int>(std::log2(stretch)))) {
  const std::size_t phases = std::size_t{1} << phase_bits_;
  const auto taps = static_cast<std::size_t>(taps_);
  table_.resize(phases * taps / kLanes);
  // Each quadratic passes through the Chebyshev nodes of its phase, which keeps the error least.
  const double spread = std::numbers::sqrt3 / 4;
  for (std::size_t entry = 0; entry < phases * taps; ++entry) {
    const std::size_t phase = entry / taps;
    const auto at = [&](double part) {
      const double fraction = (static_cast<double>(phase) + part) / static_cast<double>(phases);
      return impulse(static_cast<double>(entry % taps) - (reach() - 1) - fraction, stretch);
    };
    const double before = at(0.5 - spread);
    const double middle = at(0.5);
    const double after = at(0.5 + spread);
    const double slope = (after - before) / (2 * spread);
    const double curve = (after + before - 2 * middle) / (2 * spread * spread);
    auto& terms = table_[entry / kLanes].terms;
    terms[0][entry % kLanes] = static_cast<float>(middle - slope / 2 + curve / 4);
    terms[1][entry % kLanes] = static_cast<float>(slope - curve);
    terms[2][entry % kLanes] = static_cast<float>(curve);
  }
}

void SincKernel::prepare(double lowest_step, double highest_step) {
  static std::mutex mutex;
  static std::array<std::unique_ptr<const SincKernel>, kBands> owned;
  const std::scoped_lock lock(mutex);
  for (std::size_t band = band_of(lowest_step); band <= band_of(highest_step); ++band) {
    if (!owned[band]) {
      owned[band] = std::make_unique<const SincKernel>(
          SincKernel(std::exp2(static_cast<double>(band) / kBandsPerOctave)));
      ready_kernels[band].store(owned[band].get(), std::memory_order_release);
    }
  }
}

const SincKernel* SincKernel::for_step(double step) noexcept {
  return ready_kernels[band_of(step)].load(std::memory_order_acquire);
}

void SincKernel::read(std::array<const float*, 2> source, SincCursor cursor, int frames,
                      std::array<float*, 2> out) const noexcept {
  const Convolution job{
      table_.data(), taps_ / int{kLanes}, phase_bits_, source, cursor, frames, out};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    convolve_avx2(job);
    return;
  }
#endif
  convolve(job);
}

}  // namespace beatd
