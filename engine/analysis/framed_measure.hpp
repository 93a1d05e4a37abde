#pragma once

#include "analysis/measures.hpp"
#include "analysis/signal.hpp"

namespace beatd {

/// A measure that looks at the mono mix a frame at a time.
class FramedMeasure : public Measure {
 public:
  FramedMeasure(SampleRate from, double near_rate, double per_second, double frame_seconds)
      : reducer_(from.hertz, near_rate),
        size_(frame_size(rate(), frame_seconds)),
        framer_(rate(), per_second, size_, [this](std::span<const float> frame) { take(frame); }) {}

  void push(std::span<const float> stereo) final { framer_.push(reducer_.reduce(stereo)); }
  std::vector<Feature> finish() final {
    framer_.finish();
    return features();
  }

 protected:
  [[nodiscard]] double rate() const { return reducer_.rate(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] double hertz_per_bin() const { return rate() / static_cast<double>(size_); }

 private:
  virtual void take(std::span<const float> frame) = 0;
  virtual std::vector<Feature> features() = 0;

  Reducer reducer_;
  std::size_t size_;
  Framer framer_;
};

}  // namespace beatd
