#include <ebur128.h>

#include <numeric>

#include "analysis/measures.hpp"
#include "beatd/error.hpp"

namespace beatd {
namespace {

/// Momentary and short-term loudness. A meter's windows end at the moment; these are centred on it.
class Loudness final : public Measure {
 public:
  explicit Loudness(SampleRate rate)
      : rate_(rate),
        meter_(ebur128_init(2, static_cast<unsigned long>(rate.hertz), EBUR128_MODE_M)) {
    if (!meter_) {
      throw Error("loudness cannot be measured at this sample rate");
    }
  }

  void push(std::span<const float> stereo) override {
    while (!stereo.empty()) {
      const FrameCount due =
          rate_.frames(Seconds{static_cast<double>(powers_.size() + 1) / kPerSecond});
      const auto frames = std::min(stereo.size() / 2, static_cast<std::size_t>(due - done_));
      ebur128_add_frames_float(meter_.get(), stereo.data(), frames);
      stereo = stereo.subspan(2 * frames);
      if (done_ += static_cast<FrameCount>(frames); done_ == due) {
        double loudness = 0;
        ebur128_loudness_window(meter_.get(), 1000 / kPerSecond, &loudness);
        powers_.push_back(std::pow(10, loudness / 10));
      }
    }
  }

  std::vector<Feature> finish() override {
    constexpr double kSilence = 1e-7;  // -70 LUFS.
    Feature feature{FeatureKind::loudness, 2, kPerSecond};
    for (std::size_t row = 0; row <= powers_.size(); ++row) {
      for (const std::size_t half :
           {std::size_t{kPerSecond / 5}, std::size_t{kPerSecond * 3 / 2}}) {
        const auto window = std::span(powers_)
                                .first(std::min(row + half, powers_.size()))
                                .subspan(row - std::min(row, half));
        const double mean = window.empty() ? 0
                                           : std::reduce(window.begin(), window.end()) /
                                                 static_cast<double>(window.size());
        feature.values.push_back(
            static_cast<float>(10 * std::log10(std::max(kSilence, std::min(1e9, mean)))));
      }
    }
    return {std::move(feature)};
  }

 private:
  static constexpr unsigned kPerSecond = 20;
  struct Destroy {
    void operator()(ebur128_state* state) const { ebur128_destroy(&state); }
  };

  SampleRate rate_;
  std::unique_ptr<ebur128_state, Destroy> meter_;
  FrameCount done_ = 0;
  std::vector<double> powers_;
};

}  // namespace

std::unique_ptr<Measure> measure_loudness(SampleRate rate) {
  return std::make_unique<Loudness>(rate);
}

}  // namespace beatd
