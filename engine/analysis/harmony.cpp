#include <array>
#include <numeric>

#include "analysis/framed_measure.hpp"

namespace beatd {
namespace {

using Chroma = std::array<float, 12>;
/// The twelve major ones from C, the twelve minor ones, and none.
using Fits = std::array<float, 25>;
constexpr std::size_t kNone = 24;

float likeness(const Chroma& chroma, const Chroma& profile, std::size_t root) {
  float product = 0;
  for (std::size_t step = 0; step < 12; ++step) {
    product += chroma[(root + step) % 12] * profile[step];
  }
  const auto norm = [](const Chroma& each) {
    return std::sqrt(std::inner_product(each.begin(), each.end(), each.begin(), 1e-12F));
  };
  return product / (norm(chroma) * norm(profile));
}

/// The best choice for each row, where each change has a cost.
std::vector<std::uint8_t> steadiest(std::span<const Fits> fits, double change_cost) {
  std::array<double, kNone + 1> scores{};
  std::vector<std::array<std::uint8_t, kNone + 1>> earlier(fits.size());
  const auto leader = [&] {
    return static_cast<std::uint8_t>(std::ranges::max_element(scores) - scores.begin());
  };
  for (std::size_t row = 0; row < fits.size(); ++row) {
    const std::uint8_t best = leader();
    const double changed = scores[best] - change_cost;
    for (std::uint8_t each = 0; each <= kNone; ++each) {
      earlier[row][each] = changed > scores[each] ? best : each;
      scores[each] = std::max(changed, scores[each]) + fits[row][each];
    }
  }
  std::vector<std::uint8_t> path(fits.size(), leader());
  for (std::size_t row = fits.size(); row-- > 1;) {
    path[row - 1] = earlier[row][path[row]];
  }
  return path;
}

class Harmony final : public FramedMeasure {
 public:
  explicit Harmony(SampleRate from) : FramedMeasure(from, 22'050, kPerSecond, 0.35), fft_(size()) {}

 private:
  static constexpr double kPerSecond = 10;

  void take(std::span<const float> frame) override {
    constexpr std::size_t kAround = 12;
    const auto bins = fft_.magnitudes(frame);
    Chroma chroma{};
    Chroma bass{};
    const auto end =
        std::min(static_cast<std::size_t>(2100 / hertz_per_bin()), bins.size() - kAround);
    for (auto bin = std::max(kAround, static_cast<std::size_t>(38 / hertz_per_bin())); bin < end;
         ++bin) {
      if (bins[bin] <= bins[bin - 1] || bins[bin] < bins[bin + 1] || bins[bin] < 3e-5F) {
        continue;
      }
      // Only what stands above its surroundings is a note. Drums raise those.
      const float height = bins[bin] - 1.5F *
                                           std::reduce(&bins[bin - kAround], &bins[bin + kAround]) /
                                           (2 * kAround);
      const double offset = peak_offset(std::log(bins[bin - 1] + 1e-9), std::log(bins[bin]),
                                        std::log(bins[bin + 1] + 1e-9));
      const double note =
          69 + 12 * std::log2((static_cast<double>(bin) + offset) * hertz_per_bin() / 440);
      const double weight =
          std::pow(std::max(height, 0.0F), 0.6) * (1 - std::abs(note - std::round(note)));
      const auto step = static_cast<std::size_t>(std::lround(note) % 12);
      chroma[step] += static_cast<float>(weight * std::exp(-std::pow((note - 62) / 24, 2)));
      bass[step] += static_cast<float>(weight * std::clamp((55 - note) / 10, 0.0, 1.0));
    }
    fit(chroma, bass);
    const float strongest = std::max(std::ranges::max(chroma), 1e-9F);
    std::ranges::transform(chroma, std::back_inserter(chroma_.values),
                           [&](float each) { return each / strongest; });
  }

  void fit(const Chroma& chroma, const Chroma& bass) {
    // A triad with the overtones of its notes; and how much each note of a key is used.
    constexpr std::array<Chroma, 2> kChords{{{1, 0, 0.15F, 0, 0.85F, 0, 0, 1, 0, 0, 0, 0.12F},
                                             {1, 0, 0.15F, 0.85F, 0, 0, 0, 1, 0, 0, 0.12F, 0}}};
    constexpr std::array<Chroma, 2> kKeys{
        {{1, 0, 0.55F, 0, 0.7F, 0.5F, 0.05F, 0.95F, 0, 0.45F, 0.05F, 0.4F},
         {1, 0, 0.55F, 0.7F, 0.05F, 0.5F, 0, 0.95F, 0.4F, 0.1F, 0.35F, 0.2F}}};
    Fits& chord = chord_fits_.emplace_back();
    Fits& key = key_fits_.emplace_back();
    for (std::size_t each = 0; each < kNone; ++each) {
      chord[each] =
          likeness(chroma, kChords[each / 12], each % 12) + 0.15F * likeness(bass, {1}, each % 12);
      key[each] = likeness(chroma, kKeys[each / 12], each % 12);
    }
    chord[kNone] = std::ranges::max(chroma) > 0 ? 0.45F : 1;
    key[kNone] = 0.01F;
  }

  /// A row at each change, and again after `repeat` rows for those who have joined since.
  static Feature changes(FeatureKind kind, std::span<const std::uint8_t> path, std::size_t repeat) {
    Feature found{kind, 2};
    for (std::size_t row = 0, last = 0; row < path.size(); ++row) {
      if (row == 0 || path[row] != path[last] || row - last == repeat) {
        found.times.push_back(song_time(static_cast<double>(row) / kPerSecond));
        found.values.insert(found.values.end(),
                            {path[row] == kNone ? -1.0F : static_cast<float>(path[row] % 12),
                             path[row] / 12 == 1 ? 1.0F : 0.0F});
        last = row;
      }
    }
    return found;
  }

  std::vector<Feature> features() override {
    return {std::move(chroma_), changes(FeatureKind::chord, steadiest(chord_fits_, 0.6), SIZE_MAX),
            changes(FeatureKind::key, steadiest(key_fits_, 14), 40)};
  }

  RealFft fft_;
  Feature chroma_{FeatureKind::chroma, 12, kPerSecond};
  std::vector<Fits> chord_fits_;
  std::vector<Fits> key_fits_;
};

}  // namespace

std::unique_ptr<Measure> measure_harmony(SampleRate rate) {
  return std::make_unique<Harmony>(rate);
}

}  // namespace beatd
