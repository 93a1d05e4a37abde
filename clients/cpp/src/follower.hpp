#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "playhead.hpp"

namespace beatd::client {

/// Lets one thread at a time run some of the game's code, until it is closed. A thread waits for
/// the one that is inside, unless that one is itself waiting for it, through any number of gates.
/// So gates cannot deadlock, and the code inside one may use or close any gate. [any thread]
class Gate {
 public:
  /// Does nothing once the gate is closed.
  void run(const std::function<void()>& code);
  /// Returns false if a thread is still inside: this one, or one that waits for this one.
  bool close();

 private:
  struct Thread {
    const Gate* awaited = nullptr;
  };

  static Thread& this_thread();
  [[nodiscard]] bool waiting_would_deadlock() const;
  bool wait_until_empty(std::unique_lock<std::mutex>& lock);

  // One lock guards all gates and threads, so that a chain of waits can be followed.
  const Thread* inside_ = nullptr;
  bool closed_ = false;
  std::condition_variable emptied_;
};

struct Subscriber {
  Subscriber(Selector wanted, SubscribeOptions how, EventCallback callback)
      : selector(std::move(wanted)), options(std::move(how)), on_event(std::move(callback)) {}

  const Selector selector;
  SubscribeOptions options;
  const EventCallback on_event;
  /// It follows input rather than pictures, so the input offset moves it, not the video offset.
  bool follows_input = false;

  // These belong to the follower's lock.
  std::optional<Dispatcher> dispatcher;
  std::deque<Dispatch> queue;

  Gate gate;  ///< Its callbacks run inside it, and cancelling closes it.
};

/// An event on its way to a callback.
struct Call {
  std::shared_ptr<Subscriber> subscriber;
  Dispatch dispatch;
  ClientTime due;

  /// `wait` runs last before the callback, so that no lock is left to take when the moment comes.
  void run(const std::function<void()>& wait = [] {}) const;
};

/// Runs the core's dispatcher for each subscription. It has no thread, socket or clock of its
/// own. Any thread may call it; its lock is never held during IO or a callback.
class Follower {
 public:
  using Clock = std::function<ClientTime()>;

  explicit Follower(Clock clock) : clock_(std::move(clock)) {}

  void learn(Knowledge known);
  void set_offsets(Offsets offsets);

  void add(const std::shared_ptr<Subscriber>& subscriber);
  void remove(const std::shared_ptr<Subscriber>& subscriber);
  void set_lead(Subscriber& subscriber, Lead lead);

  /// The calls that are due by `ahead` from now, in order.
  std::vector<Call> take(Delivery delivery, Nanoseconds ahead = {});
  /// Sleeps until a call is due within `ahead`, or anything changes. One thread for each delivery.
  void wait(Delivery delivery, Nanoseconds longest, Nanoseconds ahead = {},
            const std::stop_token& stop = {});

  [[nodiscard]] ClientTime now() const { return clock_(); }
  [[nodiscard]] const ClientViews& views() const { return views_; }
  [[nodiscard]] std::optional<Judgement> judge(
      ClientTime pressed_at, const Selector& selector, const Windows& windows,
      const std::function<bool(const std::string&)>& taken = {}) const;

 private:
  void dispatch(Subscriber& subscriber, ClientTime now) const;
  [[nodiscard]] Lead effective_lead(const Subscriber& subscriber) const;
  void note_change();

  Clock clock_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::array<bool, 2> has_news_{};  ///< By delivery.
  ClientViews views_;
  std::vector<std::shared_ptr<Subscriber>> subscribers_;
};

}  // namespace beatd::client
