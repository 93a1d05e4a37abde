#include <atomic>
#include <csignal>
#include <thread>

#include "beatd/platform.hpp"

namespace beatd::platform {
namespace {

constexpr std::chrono::microseconds kSpin{250};

std::atomic<bool> stop_signalled{false};

extern "C" void note_stop_signal(int /*signal*/) { stop_signalled = true; }

}  // namespace

void wait_precisely(Clock::time_point until) {
  std::this_thread::sleep_until(until - kSpin);
  while (Clock::now() < until) {
  }
}

void catch_stop_signals() {
  static_cast<void>(std::signal(SIGINT, note_stop_signal));
  static_cast<void>(std::signal(SIGTERM, note_stop_signal));
}

bool stop_requested() { return stop_signalled; }

}  // namespace beatd::platform
