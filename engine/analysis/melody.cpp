// Pitch by McLeod and Wyvill's normalised autocorrelation, and the notes that it holds.
#include "analysis/framed_measure.hpp"

namespace beatd {
namespace {

class Melody final : public FramedMeasure {
 public:
  explicit Melody(SampleRate from)
      : FramedMeasure(from, 44'100, kPerSecond, 0.046),
        forward_(2 * size()),
        inverse_(2 * size(), true),
        lags_(2 * size()),
        bins_(size() + 1),
        powers_(size() + 1) {}

 private:
  static constexpr double kPerSecond = 50;

  /// Leaves in lags_ how like itself the frame is after each delay, from -1 to 1. Returns its
  /// power.
  float correlate(std::span<const float> frame) {
    std::fill(std::ranges::copy(frame, lags_.begin()).out, lags_.end(), 0.0F);
    kiss_fftr(forward_.plan(), lags_.data(), bins_.data());
    std::ranges::transform(bins_, powers_.begin(), [&](kiss_fft_cpx bin) {
      return kiss_fft_cpx{(bin.r * bin.r + bin.i * bin.i) / static_cast<float>(lags_.size()), 0};
    });
    kiss_fftri(inverse_.plan(), powers_.data(), lags_.data());
    const float power = lags_[0];
    double overlap = 2.0 * power;
    for (std::size_t lag = 0; lag < size() * 2 / 3; ++lag) {
      lags_[lag] = static_cast<float>(2 * lags_[lag] / std::max(overlap, 1e-3 * power + 1e-12));
      overlap -= frame[lag] * frame[lag] + frame[size() - 1 - lag] * frame[size() - 1 - lag];
    }
    return power / static_cast<float>(size());
  }

  /// A string's overtones are sharp, and so is the period that they make. Its fundamental is not.
  [[nodiscard]] double fundamental_near(double hertz) const {
    const auto level = [&](std::size_t bin) {  // As a Hann window would have made it.
      return std::log(1e-9 + std::hypot(bins_[bin].r - (bins_[bin - 2].r + bins_[bin + 2].r) / 2,
                                        bins_[bin].i - (bins_[bin - 2].i + bins_[bin + 2].i) / 2));
    };
    auto bin = static_cast<std::size_t>(std::lround(2 * hertz / hertz_per_bin()));
    if (bin < 10 || bin + 8 > size()) {
      return hertz;
    }
    for (int step = 0; step < 3; ++step) {
      bin = level(bin + 1) > level(bin) ? bin + 1 : level(bin - 1) > level(bin) ? bin - 1 : bin;
    }
    const double found =
        (static_cast<double>(bin) + peak_offset(level(bin - 1), level(bin), level(bin + 1))) *
        hertz_per_bin() / 2;
    const bool strong = std::exp(level(bin)) > 0.15 * levels_.back() * static_cast<double>(size());
    return strong && std::abs(found / hertz - 1) < 0.025 ? found : hertz;
  }

  void take(std::span<const float> frame) override {
    levels_.push_back(std::sqrt(correlate(frame)));
    // The highest point of each stretch above zero, after the first.
    std::vector<std::size_t> peaks;
    for (std::size_t lag = 1; lag + 1 < size() * 2 / 3; ++lag) {
      if (lags_[lag] > 0 && lags_[lag - 1] <= 0) {
        peaks.push_back(lag);
      } else if (!peaks.empty() && lags_[lag] > lags_[peaks.back()]) {
        peaks.back() = lag;
      }
    }
    float best = 0;
    for (const std::size_t peak : peaks) {
      best = std::max(best, lags_[peak]);
    }
    if (best < 0.6F || levels_.back() < 3e-4F) {
      pitch_.values.insert(pitch_.values.end(), {0, 0});
      return;
    }
    const auto exact = [&](std::size_t lag) {
      return static_cast<double>(lag) + peak_offset(lags_[lag - 1], lags_[lag], lags_[lag + 1]);
    };
    double period = exact(
        *std::ranges::find_if(peaks, [&](std::size_t lag) { return lags_[lag] > 0.92F * best; }));
    // A short period is measured better over several of itself.
    const double repeats = std::ceil(100 / period);
    for (const std::size_t peak : peaks) {
      period = std::abs(exact(peak) - repeats * period) < std::min(1.5, period / 4)
                   ? exact(peak) / repeats
                   : period;
    }
    pitch_.values.insert(
        pitch_.values.end(),
        {static_cast<float>(fundamental_near(rate() / period)), std::min(best, 1.0F)});
  }

  /// A note lasts while the pitch stays near its own, and the level does not jump.
  [[nodiscard]] Feature notes() const {
    constexpr std::size_t kShortest = 4;
    Feature found{FeatureKind::note, 2};
    std::vector<double> held;
    double sum = 0;
    for (std::size_t row = 0; row <= pitch_.rows(); ++row) {
      const double hertz = row < pitch_.rows() ? pitch_.values[2 * row] : 0;
      const double note = hertz > 0 ? 69 + 12 * std::log2(hertz / 440) : 0;
      const auto count = static_cast<double>(held.size());
      const bool struck =
          hertz > 0 && held.size() >= kShortest && levels_[row] > 1.3F * levels_[row - 1];
      if (!held.empty() && (struck || std::abs(note - sum / count) > 0.7)) {
        if (std::ranges::sort(held); held.size() >= kShortest) {
          found.times.push_back(song_time((static_cast<double>(row) - count) / kPerSecond));
          found.values.insert(found.values.end(), {static_cast<float>(held[held.size() / 2]),
                                                   static_cast<float>(count / kPerSecond)});
        }
        held.clear();
        sum = 0;
      }
      if (hertz > 0) {
        sum += held.emplace_back(note);
      }
    }
    return found;
  }

  std::vector<Feature> features() override { return {notes(), std::move(pitch_)}; }

  RealFft forward_;
  RealFft inverse_;
  std::vector<float> lags_;
  std::vector<kiss_fft_cpx> bins_;
  std::vector<kiss_fft_cpx> powers_;
  std::vector<float> levels_;
  Feature pitch_{FeatureKind::pitch, 2, kPerSecond};
};

}  // namespace

std::unique_ptr<Measure> measure_melody(SampleRate rate) { return std::make_unique<Melody>(rate); }

}  // namespace beatd
