// A plain Ableton Link peer, which shares no code with beatd. Usage: link_peer SECONDS. It prints a
// line for each beat: when the session expected it, on the monotonic clock, its phase, the tempo.
#include <fmt/core.h>

#include <ableton/Link.hpp>
#include <cstdlib>
#include <thread>

int main(int argc, char** argv) try {
  using std::chrono::steady_clock;
  ableton::Link link(99);
  link.enable(true);
  const auto end =
      steady_clock::now() + std::chrono::seconds{argc > 1 ? std::strtol(argv[1], nullptr, 10) : 0};
  for (std::chrono::microseconds told{}; steady_clock::now() < end;
       std::this_thread::sleep_for(std::chrono::milliseconds{10})) {
    const auto session = link.captureAppSessionState();
    const auto link_now = link.clock().micros();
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
