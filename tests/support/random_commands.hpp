#pragma once

#include <fmt/core.h>

#include <array>
#include <random>
#include <string>

namespace beatd::test {

/// Seeded commands for a song that is 8 s long.
class RandomCommands {
 public:
  explicit RandomCommands(unsigned seed) : random_(seed) {}

  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(random_()) / 0x1p32;
  }

  std::string pause_or_speed() {
    if (paused_ || between(0, 1) < 0.4) {
      paused_ = !paused_;
      return paused_ ? "pause" : "resume";
    }
    return fmt::format("speed {:.3f}{}", std::exp2(between(-2, 2)),
                       between(0, 1) < 0.25 ? " --over 300ms" : "");
  }

  std::string any() {
    constexpr std::array kWhen{"", "", "", " --at beat", " --at bar", " --at 8t", " --after 700ms"};
    const char* when = kWhen.at(random_() % kWhen.size());
    switch (random_() % 10) {
      case 0:
        return fmt::format("seek {:.4f}s{}", between(0, 7.9), when);
      case 1:
        return fmt::format("seek bar {} beat {}{}", 1 + random_() % 4, 1 + random_() % 4, when);
      case 2:
        return fmt::format("loop bar {} to bar {}{}", 1 + random_() % 2, 3 + random_() % 3, when);
      case 3:
        return fmt::format("loop {}{}", random_() % 3 == 0 ? "off" : "on", when);
      case 4:
        return random_() % 4 == 0 ? "stop" : "play";
      default:
        return pause_or_speed() + (paused_ ? "" : when);
    }
  }

 private:
  std::mt19937 random_;
  bool paused_ = false;
};

}  // namespace beatd::test
