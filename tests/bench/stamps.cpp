// Gives one trace of callbacks to beatd's audio clock and to Ableton Link's HostTimeFilter.
// Reads lines of FIRST_FRAME FRAMES WOKE_AT_NS, and prints each one's stamp for that frame.
#include <fmt/core.h>

#include <ableton/link/HostTimeFilter.hpp>
#include <iostream>

#include "beatd/audio_clock.hpp"

namespace {

std::int64_t woke_at_ns = 0;

struct TraceClock {
  [[nodiscard]] static std::chrono::microseconds micros() {
    return std::chrono::microseconds{woke_at_ns / 1000};
  }
};

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  using namespace beatd;
  AudioClock ours({}, {}, {});
  ableton::link::HostTimeFilter<TraceClock> links;
  Frame first;
  for (FrameCount frames = 0; std::cin >> first.index >> frames >> woke_at_ns;) {
    ours.observe({first, frames, DaemonTime{Nanoseconds{woke_at_ns}}});
    fmt::print("{} {}\n", ours.map().time_of(first).time_since_epoch().count(),
               links.sampleTimeToHostTime(static_cast<double>(first.index)).count() * 1000);
  }
}
