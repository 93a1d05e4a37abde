#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "beatd/event.hpp"

namespace beatd {

/// All that is needed to say what is heard when.
struct Timeline {
  std::shared_ptr<const Plan> plan;
  ClockMap clock;
};

/// An announcement or a revision, and when it fell due.
struct Dispatch {
  Event event;
  DaemonTime due;
};

/// Orders dispatches from several dispatchers.
inline bool sent_before(const Dispatch& a, const Dispatch& b) {
  return std::tie(a.due, a.event.kind) < std::tie(b.due, b.event.kind);
}

/// Announces each selected event once, one lead before it is heard, and revises announcements
/// that a new plan or a jump of the clock has made wrong. One thread at a time.
class Dispatcher {
 public:
  /// Nothing that was due before `joined_at` is sent.
  Dispatcher(Selector selector, Lead lead, DaemonTime joined_at);

  /// Returns what is due by `now`, oldest first. Call it whenever the plan changes.
  std::vector<Dispatch> poll(const Timeline& timeline, DaemonTime now);
  /// When poll() next has work, if the plan stays as it is.
  [[nodiscard]] DaemonTime next_due(const ClockMap& clock) const;

  /// What was announced stays announced; what the new lead makes overdue goes out late.
  void set_lead(Lead lead);
  /// Holds what was announced for that frame or later, for when the device has stopped. The next
  /// poll() retimes it.
  std::vector<Dispatch> hold(Frame unrendered, DaemonTime now);
  /// Cancels what was announced and is not yet heard, for when the daemon has gone.
  std::vector<Dispatch> abandon(DaemonTime now);

 private:
  /// An event that is not due yet.
  struct Queued {
    std::shared_ptr<const Plan> plan;  ///< That `event` points into.
    Scheduled event;
    Frame due_frame;  ///< The lead in beats is counted here, the lead in time is not.
    bool late = false;
  };

  /// An event that has fallen due. It is remembered until it is cancelled, or long past.
  struct Tracked {
    /// What subscribers believe of it. transition() has all the ways between these.
    enum class State {
      announced,  ///< It is heard at the time that was last sent.
      held,       ///< It waits for a pause to end.
      skipped,    ///< Nothing: it was due before they joined.
      forgotten,  ///< Nothing more: it is no longer tracked.
    };

    State state;
    EventPlace place;
    Event event;  ///< As it was last sent. Of one that was skipped, only the frame and the time.
  };

  /// What a new plan or clock says of a tracked event.
  enum class Finding { unmoved, moved, held, gone };

  struct Transition {
    Tracked::State state;
    Revision message;  ///< To send, unless it is `none`.
  };
  static Transition transition(Tracked::State state, Finding finding);
  static void apply(Finding finding, Tracked& tracked, DaemonTime now, std::vector<Dispatch>& out);

  void revise(const Timeline& timeline, DaemonTime now, std::vector<Dispatch>& out);
  /// Queues again all that the new plan, clock or lead may have changed.
  void requeue(const Timeline& timeline, DaemonTime now);
  /// The frame before which a plan is known to hold the same events as the last one that was seen.
  [[nodiscard]] Frame unchanged_before(const Timeline& timeline) const;
  void scan(const ClockMap& clock, DaemonTime now);
  void forget_heard(DaemonTime now);
  [[nodiscard]] Frame due_frame(const Scheduled& event) const;
  [[nodiscard]] DaemonTime due_time(const Queued& queued, const ClockMap& clock) const;
  [[nodiscard]] Nanoseconds longest_lead() const;
  [[nodiscard]] Nanoseconds memory() const;

  Selector selector_;
  Lead lead_;
  DaemonTime joined_at_;
  DaemonTime polled_at_;
  DaemonTime next_scan_;
  std::shared_ptr<const Plan> plan_;
  std::uint64_t clock_jumps_ = 0;
  bool needs_review_ = false;  ///< The lead has changed, or hold() was called.
  Frame scanned_to_;
  Frame forgotten_to_{INT64_MIN};
  std::deque<Queued> queue_;
  std::map<EventKey, Tracked> tracked_;
};

}  // namespace beatd
