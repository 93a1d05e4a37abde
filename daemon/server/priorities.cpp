#include "server/priorities.hpp"

#include <sys/resource.h>
#include <systemd/sd-bus.h>

#include "beatd/wire/sockets.hpp"

namespace beatd {
namespace {

using namespace std::chrono_literals;

/// A thread starts within moments of the news of it, so the pause between looks grows from there.
constexpr Nanoseconds kShortestPause = 10ms;
constexpr Nanoseconds kLongestPause = 10s;
/// RealtimeKit allows a user 25 requests in 20 s.
constexpr Nanoseconds kAskAgainAfter = 20s;
constexpr std::chrono::microseconds kBusPatience = 1s;
constexpr const char* kRealtimeKit = "org.freedesktop.RealtimeKit1";
constexpr const char* kRealtimeKitPath = "/org/freedesktop/RealtimeKit1";

bool ask_realtime_kit(platform::ThreadId thread, platform::Urgency urgency) {
  sd_bus* bus = nullptr;
  if (sd_bus_open_system(&bus) < 0) {
    return false;
  }
  const std::unique_ptr<sd_bus, sd_bus* (*)(sd_bus*)> closer(bus, sd_bus_close_unref);
  sd_bus_set_method_call_timeout(bus, kBusPatience.count());
  std::int64_t longest_spin = 0;
  if (sd_bus_get_property_trivial(bus, kRealtimeKit, kRealtimeKitPath, kRealtimeKit,
                                  "RTTimeUSecMax", nullptr, 'x', &longest_spin) < 0) {
    return false;
  }
  // It serves only a process that has agreed to be killed for spinning that long.
  rlimit limit{};
  getrlimit(RLIMIT_RTTIME, &limit);
  limit.rlim_max = std::min(limit.rlim_max, static_cast<rlim_t>(longest_spin));
  limit.rlim_cur = std::min(limit.rlim_cur, limit.rlim_max);
  return setrlimit(RLIMIT_RTTIME, &limit) == 0 &&
         sd_bus_call_method(bus, kRealtimeKit, kRealtimeKitPath, kRealtimeKit, "MakeThreadRealtime",
                            nullptr, nullptr, "tu", static_cast<std::uint64_t>(thread),
                            static_cast<std::uint32_t>(urgency)) >= 0;
}

}  // namespace

Priorities::Priorities() {
  platform::demote_threads_that_spin();
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void Priorities::look_again() {
  const std::scoped_lock lock(mutex_);
  has_news_ = true;
  asked_.notify_one();
}

void Priorities::run(const std::stop_token& stop) {
  for (Nanoseconds pause = kShortestPause; !stop.stop_requested();) {
    platform::demote_threads_that_spin();
    std::erase_if(asked_at_,
                  [](const auto& each) { return daemon_now() - each.second > kAskAgainAfter; });
    for (const auto& [thread, name] : platform::named_threads()) {
      if (name == kAudioThread) {
        audio_ = promote(thread, platform::Urgency::audio);
      } else if (name == kPublisherThread) {
        events_ = promote(thread, platform::Urgency::events);
      } else if (name == wire::kPunctualNetworkThread) {
        promote(thread, platform::Urgency::network);
      }
    }
    std::unique_lock lock(mutex_);
    asked_.wait_for(lock, stop, pause, [&] { return has_news_; });
    pause = std::exchange(has_news_, false) ? kShortestPause : std::min(2 * pause, kLongestPause);
  }
}

bool Priorities::promote(platform::ThreadId thread, platform::Urgency urgency) {
  return platform::make_thread_punctual(urgency, thread) ||
         (asked_at_.try_emplace(thread, daemon_now()).second && ask_realtime_kit(thread, urgency));
}

}  // namespace beatd
