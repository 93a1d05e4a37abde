// A plain Ableton Link peer, which shares no code with beatd. Usage: link_peer SECONDS [PPM], where
// its clock runs PPM fast. It prints a line for each beat: when the session expected it, on the
// monotonic clock, its phase, the tempo.
#include <fmt/core.h>

#include <ableton/Link.hpp>
#include <cstdlib>
#include <thread>

namespace {

double skew = 0;

struct SkewedClock {
  [[nodiscard]] static std::chrono::microseconds micros() {
    const auto now = ableton::link::platform::Clock().micros();
    return now + std::chrono::microseconds{std::llround(static_cast<double>(now.count()) * skew)};
  }
};

}  // namespace

int main(int argc, char** argv) try {
  using std::chrono::steady_clock;
  skew = argc > 2 ? std::strtod(argv[2], nullptr) / 1e6 : 0;
  ableton::BasicLink<SkewedClock> link(99);
  link.enable(true);
  const auto end =
      steady_clock::now() + std::chrono::seconds{argc > 1 ? std::strtol(argv[1], nullptr, 10) : 0};
  for (std::chrono::microseconds told{}; steady_clock::now() < end;
       std::this_thread::sleep_for(std::chrono::milliseconds{10})) {
    const auto session = link.captureAppSessionState();
    const auto link_now = SkewedClock::micros();
    const auto now = steady_clock::now();
    const double beat = std::ceil(session.beatAtTime(link_now, 4));
    const auto at = session.timeAtBeat(beat, 4);
    if (at - link_now < std::chrono::milliseconds{30} &&
        at - told > std::chrono::milliseconds{50}) {
      told = at;
      fmt::print("{} {} {:.2f}\n", (now + (at - link_now)).time_since_epoch().count(),
                 std::llround(beat) & 3, session.tempo());
      static_cast<void>(std::fflush(stdout));
    }
  }
  return EXIT_SUCCESS;
} catch (const std::exception&) {
  return EXIT_FAILURE;
}
