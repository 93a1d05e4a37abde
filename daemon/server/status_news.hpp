#pragma once

#include "runtime/silences.hpp"

namespace beatd {

/// The part of the daemon's state whose changes are announced on `status/`.
struct Condition {
  std::string device;
  bool device_plays = true;
  std::uint64_t buffer_growths = 0;
  std::uint64_t dropouts = 0;
  Nanoseconds extra_latency{};
  SilenceCauses silences{};
};

struct StatusNews {
  std::string name;
  Payload payload{};
  std::string for_the_log{};
};

/// What to announce, in order.
std::vector<StatusNews> news_between(const Condition& before, const Condition& now);

}  // namespace beatd
