#include "analysis/signal.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace beatd {

Framer::Framer(double rate, double per_second, std::size_t size, Visit visit)
    : hop_(rate / per_second), size_(size), visit_(std::move(visit)), kept_(size / 2) {}

void Framer::push(std::span<const float> samples) {
  kept_.insert(kept_.end(), samples.begin(), samples.end());
  const auto start = [&] {
    return static_cast<std::size_t>(std::llround(static_cast<double>(frames_) * hop_)) - dropped_;
  };
  for (; start() + size_ <= kept_.size(); ++frames_) {
    visit_(std::span(kept_).subspan(start(), size_));
  }
  const std::size_t used = std::min(start(), kept_.size());
  kept_.erase(kept_.begin(), kept_.begin() + static_cast<std::ptrdiff_t>(used));
  dropped_ += used;
}

void Framer::finish() { push(std::vector<float>(size_ / 2 - 1)); }

RealFft::RealFft(std::size_t size, bool inverse)
    : plan_(kiss_fftr_alloc(static_cast<int>(size), inverse ? 1 : 0, nullptr, nullptr), std::free),
      window_(size),
      windowed_(size),
      bins_(size / 2 + 1),
      magnitudes_(bins_.size()) {
  const auto length = static_cast<double>(size);
  for (std::size_t at = 0; at < size; ++at) {
    window_[at] = static_cast<float>(
        (1 - std::cos(2 * std::numbers::pi * static_cast<double>(at) / length)) * 2 / length);
  }
}

std::span<const float> RealFft::magnitudes(std::span<const float> frame) {
  std::ranges::transform(frame, window_, windowed_.begin(), std::multiplies<>{});
  kiss_fftr(plan(), windowed_.data(), bins_.data());
  std::ranges::transform(bins_, magnitudes_.begin(),
                         [](kiss_fft_cpx bin) { return std::sqrt(bin.r * bin.r + bin.i * bin.i); });
  return magnitudes_;
}

std::size_t frame_size(double rate, double seconds) {
  return std::size_t{1} << std::lround(std::log2(rate * seconds));
}

double peak_offset(double before, double middle, double after) {
  const double curve = before - 2 * middle + after;
  return curve < 0 ? std::clamp((before - after) / (2 * curve), -0.5, 0.5) : 0;
}

Reducer::Reducer(double from_rate, double near_rate)
    : group_(static_cast<std::size_t>(std::max(1L, std::lround(from_rate / near_rate)))),
      rate_(from_rate / static_cast<double>(group_)) {}

std::span<const float> Reducer::reduce(std::span<const float> stereo) {
  stereo_.insert(stereo_.end(), stereo.begin(), stereo.end());
  const std::size_t step = 2 * group_;
  const std::size_t count = stereo_.size() / step;
  mono_.assign(count, 0);
  for (std::size_t part = 0; part < step; part += 2) {
    for (std::size_t index = 0; index < count; ++index) {
      mono_[index] += stereo_[index * step + part] + stereo_[index * step + part + 1];
    }
  }
  for (const float scale = 1 / static_cast<float>(step); float& sample : mono_) {
    // A float file can hold any number, and its square must stay finite.
    const float scaled = sample * scale;
    sample = std::abs(scaled) < 1e3F ? scaled : 0;
  }
  stereo_.erase(stereo_.begin(), stereo_.begin() + static_cast<std::ptrdiff_t>(count * step));
  return mono_;
}

}  // namespace beatd
