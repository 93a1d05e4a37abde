#include "mix/limiter.hpp"

namespace beatd {
namespace {

/// Longer than half a cycle of the lowest bass, so that the gain does not ripple with it.
constexpr std::chrono::milliseconds kHold{20};
constexpr double kRecoverySeconds = 0.2;
/// Further past full scale than decoding can explain.
constexpr float kLargestOvershoot = 1.5F;

}  // namespace

void Limiter::apply(std::span<float> stereo, std::span<const bool> untouched,
                    SampleRate rate) noexcept {
  const auto recovery = static_cast<float>(1 / (kRecoverySeconds * rate.hertz));
  for (std::size_t at = 0; at < stereo.size(); at += 2) {
    const float peak = std::max(std::abs(stereo[at]), std::abs(stereo[at + 1]));
    if (gain_ == 1 && peak <= (untouched[at / 2] ? kLargestOvershoot : 1)) {
      continue;
    }
    gain_ = hold_ > 0 ? gain_ : std::min(1.0F, gain_ + recovery);
    --hold_;
    if (peak * gain_ >= 1) {
      gain_ = 1 / peak;
      hold_ = rate.frames(kHold);
    }
    stereo[at] = std::clamp(stereo[at] * gain_, -1.0F, 1.0F);
    stereo[at + 1] = std::clamp(stereo[at + 1] * gain_, -1.0F, 1.0F);
  }
}

}  // namespace beatd
