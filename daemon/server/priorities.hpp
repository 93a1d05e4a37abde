#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <thread>

#include "devices/device.hpp"

namespace beatd {

constexpr const char* kPublisherThread = "beatd-events";

/// Sees to it that the threads which carry sound and events have real-time priority. Where the
/// user's limits do not grant that, it asks RealtimeKit, as a desktop's sound server does. It goes
/// on looking, since devices bring new threads, and one that spins loses its priority.
class Priorities {
 public:
  Priorities();

  /// [any thread] A thread has just started, or is about to.
  void look_again();
  [[nodiscard]] bool audio_is_realtime() const { return audio_; }
  [[nodiscard]] bool events_are_realtime() const { return events_; }

 private:
  void run(const std::stop_token& stop);
  bool promote(platform::ThreadId thread, platform::Urgency urgency);

  std::atomic<bool> audio_{false};
  std::atomic<bool> events_{false};
  std::map<platform::ThreadId, DaemonTime> asked_at_;
  std::mutex mutex_;
  std::condition_variable_any asked_;
  bool has_news_ = false;
  std::jthread thread_;
};

}  // namespace beatd
