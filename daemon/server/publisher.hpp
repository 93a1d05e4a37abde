#pragma once

#include <thread>

#include "beatd/wire/listener.hpp"
#include "runtime/feeds.hpp"
#include "server/commander.hpp"
#include "server/live_state.hpp"
#include "server/status_news.hpp"
#include "server/token_bucket.hpp"
#include "server/transit.hpp"

namespace beatd {

/// The thread that owns the events socket. Requests have another, so they cannot delay a beat.
/// Says goodbye when it is destroyed.
class Publisher {
 public:
  Publisher(zmq::context_t& context, wire::Listener& events, LiveState& state,
            Commander& commander);
  ~Publisher();
  Publisher(const Publisher&) = delete;
  Publisher& operator=(const Publisher&) = delete;

  /// [any thread] The plan or the clock has changed.
  void wake() { doorbell_.ring(); }
  /// [any thread] For a daemon that has taken over from one that lost its device.
  void announce_device_back();
  /// [any thread] For one that is about to hand over.
  void cancel_what_is_held();

 private:
  void run(const std::stop_token& stop);
  /// Returns whether there were any.
  bool read_subscriptions(const Timeline& timeline);
  void refuse(std::string_view topic, const std::string& cause);
  /// Returns when to wake for the next.
  DaemonTime send_due_events(const LiveState::Present& present);
  void report_changes(const LiveState::Present& present);
  void send_status(const std::string& name, const Payload& payload = {});
  [[nodiscard]] bool is_heartbeat_due(const ClockMap& clock) const;
  void send_plan_if_new();
  void send(v1::Event& event);
  void send_at_once(std::vector<Feeds::Message> messages);

  wire::Listener& events_;
  LiveState& state_;
  Commander& commander_;
  wire::Doorbell doorbell_;
  Feeds feeds_;
  Transit transit_;
  TokenBucket refusals_ = TokenBucket::of_warnings();
  TokenBucket logged_news_ = TokenBucket::of_warnings();
  std::atomic<bool> device_reopened_{false};
  std::atomic<bool> handing_over_{false};
  DaemonTime next_heartbeat_;
  std::uint64_t status_sequence_ = 0;
  std::uint64_t plan_version_ = 0;
  std::uint64_t plan_sequence_ = 0;
  std::uint64_t clock_jumps_ = 0;
  Condition told_;
  bool device_running_ = true;
  std::jthread thread_;
};

}  // namespace beatd
