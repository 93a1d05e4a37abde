#pragma once

#include <thread>

#include "server/commander.hpp"
#include "server/feeds.hpp"
#include "server/listener.hpp"
#include "server/live_state.hpp"

namespace beatd {

/// The thread that owns the events socket. Requests have another, so they cannot delay a beat.
/// Says goodbye when it is destroyed.
class Publisher {
 public:
  Publisher(zmq::context_t& context, Listener& events, LiveState& state, Commander& commander);
  ~Publisher();
  Publisher(const Publisher&) = delete;
  Publisher& operator=(const Publisher&) = delete;

  /// [any thread] The plan or the clock has changed.
  void wake() { doorbell_.ring(); }

 private:
  void run(const std::stop_token& stop);
  /// Returns whether there were any.
  bool read_subscriptions(const Timeline& timeline);
  void report_changes(const Timeline& timeline);
  void send_status(const std::string& name);
  void send_plan_if_new();
  void send(v1::Event& event);

  Listener& events_;
  LiveState& state_;
  Commander& commander_;
  wire::Doorbell doorbell_;
  Feeds feeds_;
  DaemonTime next_heartbeat_;
  std::uint64_t status_sequence_ = 0;
  std::uint64_t plan_version_ = 0;
  std::uint64_t plan_sequence_ = 0;
  std::uint64_t clock_jumps_ = 0;
  std::uint64_t dropouts_ = 0;
  std::int64_t extra_latency_ns_;
  bool device_running_ = true;
  std::jthread thread_;
};

}  // namespace beatd
