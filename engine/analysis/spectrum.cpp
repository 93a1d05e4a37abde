#include <array>
#include <numeric>

#include "analysis/framed_measure.hpp"

namespace beatd {
namespace {

class Spectrum final : public FramedMeasure {
 public:
  explicit Spectrum(SampleRate from)
      : FramedMeasure(from, 44'100, kPerSecond, 0.044), fft_(size()), before_(size() / 2 + 1) {}

 private:
  static constexpr double kPerSecond = 50;
  static constexpr std::array<double, 9> kBandEdges{20,   80,   160,  320,   640,
                                                    1280, 2560, 5120, 20'000};
  static constexpr std::array<double, 4> kOnsetEdges{20, 200, 3000, 16'000};

  [[nodiscard]] std::size_t bin_of(double hertz) const {
    return std::min(static_cast<std::size_t>(std::ceil(hertz / hertz_per_bin())), size() / 2);
  }

  void take(std::span<const float> frame) override {
    const auto hop = static_cast<std::size_t>(rate() / kPerSecond);
    const auto middle = frame.subspan((size() - hop) / 2, hop);
    const auto [lowest, highest] = std::ranges::minmax(middle);
    envelope_.values.insert(
        envelope_.values.end(),
        {std::sqrt(power_of(middle) / static_cast<float>(hop)), std::max(highest, -lowest)});

    // A Hann window spreads a sine's power over 1.5 bins.
    const auto bins = fft_.magnitudes(frame);
    for (std::size_t band = 0; band + 1 < kBandEdges.size(); ++band) {
      bands_.values.push_back(std::sqrt(
          power_of(bins.first(bin_of(kBandEdges[band + 1])).subspan(bin_of(kBandEdges[band]))) /
          3));
    }
    take_timbre(bins.subspan(1));
    for (std::size_t band = 0; band < rises_.size(); ++band) {
      float rise = 0;
      for (std::size_t bin = bin_of(kOnsetEdges[band]); bin < bin_of(kOnsetEdges[band + 1]);
           ++bin) {
        // Against the neighbours too, so that vibrato is no onset.
        const float grown = std::max(
            0.0F, bins[bin] - std::max({before_[bin - 1], before_[bin], before_[bin + 1]}));
        rise += grown * grown;
      }
      rises_[band].push_back(std::sqrt(rise));
    }
    std::ranges::copy(bins, before_.begin());
  }

  static float power_of(std::span<const float> values) {
    return std::inner_product(values.begin(), values.end(), values.begin(), 0.0F);
  }

  void take_timbre(std::span<const float> bins) {
    constexpr double kFloor = 1e-16;
    double power = 0;
    double moment = 0;
    double logs = 0;
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
      const float square = bins[bin] * bins[bin];
      power += square;
      moment += square * static_cast<double>(bin + 1);
      logs += std::log(square + static_cast<float>(kFloor));
    }
    const auto count = static_cast<double>(bins.size());
    const bool silent = power < 1e-10;
    timbre_.values.push_back(silent ? 0 : static_cast<float>(moment / power * hertz_per_bin()));
    timbre_.values.push_back(
        silent ? 0 : static_cast<float>(std::exp(logs / count) / (power / count + kFloor)));
  }

  /// Peaks that stand out from the seconds around them, and from what leaks in from other bands.
  [[nodiscard]] Feature onsets(std::size_t band) const {
    constexpr std::size_t kApart = 3;
    constexpr std::size_t kAround = 50;
    Feature found{
        static_cast<FeatureKind>(static_cast<std::size_t>(FeatureKind::low_onset) + band)};
    const std::span<const float> rises = rises_[band];
    for (std::size_t row = 0; row < rises.size(); ++row) {
      const auto around = [&](std::size_t reach) {
        return rises.first(std::min(row + reach + 1, rises.size()))
            .subspan(row - std::min(row, reach));
      };
      if (rises[row] < 5e-4F || &*std::ranges::max_element(around(kApart)) != &rises[row]) {
        continue;
      }
      const auto wide = around(kAround);
      const float strength = rises[row] / std::ranges::max(wide);
      const float whole = envelope_.values[2 * std::min(row + 1, rises.size() - 1) + 1];
      if (rises[row] >
              2.2F * std::reduce(wide.begin(), wide.end()) / static_cast<float>(wide.size()) &&
          strength > 0.15F && rises[row] > 0.012F * whole) {
        const double offset = row > 0 && row + 1 < rises.size()
                                  ? peak_offset(rises[row - 1], rises[row], rises[row + 1])
                                  : 0;
        // A rise is between this frame and the one before.
        found.times.push_back(
            song_time(std::max(0.0, static_cast<double>(row) + offset - 0.3) / kPerSecond));
        found.values.push_back(strength);
      }
    }
    return found;
  }

  std::vector<Feature> features() override {
    return {onsets(0),         onsets(1),         onsets(2), std::move(envelope_),
            std::move(bands_), std::move(timbre_)};
  }

  RealFft fft_;
  std::vector<float> before_;
  std::array<std::vector<float>, 3> rises_;
  Feature envelope_{FeatureKind::envelope, 2, kPerSecond};
  Feature bands_{FeatureKind::bands, kBandEdges.size() - 1, kPerSecond};
  Feature timbre_{FeatureKind::timbre, 2, kPerSecond};
};

}  // namespace

std::unique_ptr<Measure> measure_spectrum(SampleRate rate) {
  return std::make_unique<Spectrum>(rate);
}

}  // namespace beatd
