#pragma once

#include <functional>
#include <memory>

#include "beatd/judge.hpp"

namespace beatd {

namespace client {
class Follower;
struct Subscriber;
struct LaneState;
}  // namespace client

using EventCallback = std::function<void(const Event&)>;

enum class Delivery {
  poll,   ///< In Client::poll(), on the thread that calls it.
  timer,  ///< On the library's timer thread, within microseconds of the due time.
};

/// What poll() does with events that piled up while it was not called.
enum class AfterHitch {
  catch_up,  ///< Delivers them all, in order, with their true times.
  skip,      ///< Delivers only the newest of each topic.
};

struct SubscribeOptions {
  Lead lead{};  ///< `350ms`, `Beats{2}`, or negative for after.
  /// For an event that was already announced. They get the same id.
  EventCallback on_retime{};
  EventCallback on_hold{};
  EventCallback on_cancel{};
  Delivery delivery = Delivery::poll;
  AfterHitch after_hitch = AfterHitch::catch_up;
};

/// Callbacks run for as long as this lives. It may outlive its client, and may be destroyed from
/// inside its own callback.
class [[nodiscard]] Subscription {
 public:
  Subscription() = default;
  Subscription(std::weak_ptr<client::Follower> follower,
               std::shared_ptr<client::Subscriber> subscriber);
  Subscription(Subscription&& other) noexcept = default;
  Subscription& operator=(Subscription&& other) noexcept;
  ~Subscription() { cancel(); }

  /// Nothing is announced twice; what the new lead makes overdue comes at once, marked late.
  void set_lead(Lead lead);
  /// When this returns, no callback is running on another thread, and none will start. The one
  /// exception is a callback that is itself waiting for the caller, as when two cancel each other:
  /// that one finishes afterwards.
  void cancel() noexcept;

 private:
  std::weak_ptr<client::Follower> follower_;
  std::shared_ptr<client::Subscriber> subscriber_;
};

struct LaneOptions {
  Windows windows = default_windows();
  /// Each target can be hit once; a second press is judged against the next nearest.
  bool once = true;
  /// Called in poll() for a target that has left the widest window unhit.
  EventCallback on_miss{};
  /// How long after a press it may still be submitted before its target counts as missed.
  Nanoseconds submit_within = std::chrono::milliseconds{100};
};

/// Judges presses against one series of targets, and remembers which were hit.
class [[nodiscard]] Lane {
 public:
  Lane(const std::shared_ptr<client::Follower>& follower, const Selector& targets,
       LaneOptions options);

  /// Empty while there is no daemon, or no target within 10 s.
  std::optional<Judgement> judge(ClientTime pressed_at);

 private:
  std::weak_ptr<client::Follower> follower_;
  std::shared_ptr<client::LaneState> state_;
  Subscription passed_;
};

}  // namespace beatd
