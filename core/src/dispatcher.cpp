#include "beatd/dispatcher.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace beatd {
namespace {

using namespace std::chrono_literals;

/// Events are listed this far past the next that is due, so most polls read only a queue.
constexpr Nanoseconds kScanAhead = 1s;
/// A plan that arrives up to this long after its changes were heard still has them sent.
constexpr Nanoseconds kCatchUp = 2s;
/// A jump of the clock that moves an event by less than this is not worth a message.
constexpr Nanoseconds kNoticeableShift = 250us;
/// Rounding to frames must not make an event that has its full lead look late.
constexpr Nanoseconds kLateTolerance = 250us;

}  // namespace

Dispatcher::Dispatcher(Selector selector, Lead lead, DaemonTime joined_at)
    : selector_(std::move(selector)),
      lead_(lead),
      joined_at_(joined_at),
      polled_at_(joined_at),
      next_scan_(joined_at) {}

std::vector<Dispatch> Dispatcher::poll(const Timeline& timeline, DaemonTime now) {
  std::vector<Dispatch> out;
  if (timeline.plan != plan_ || timeline.clock.jumps != clock_jumps_ || needs_review_) {
    revise(timeline, now, out);
    requeue(timeline, now);
  } else if (now >= next_scan_) {
    scan(timeline.clock, now);
  }
  for (; !queue_.empty() && due_time(queue_.front(), timeline.clock) <= now; queue_.pop_front()) {
    const Queued& next = queue_.front();
    Event event = describe(*next.plan, timeline.clock, selector_, next.event);
    event.late = event.late || next.late;
    tracked_[next.event.key] = {Tracked::State::announced, EventPlace::of(next.event), event};
    out.push_back({std::move(event), next.late ? now : due_time(next, timeline.clock)});
  }
  polled_at_ = now;
  return out;
}

DaemonTime Dispatcher::next_due(const ClockMap& clock) const {
  return queue_.empty() ? next_scan_ : std::min(next_scan_, due_time(queue_.front(), clock));
}

void Dispatcher::set_lead(Lead lead) {
  lead_ = lead;
  needs_review_ = true;
}

std::vector<Dispatch> Dispatcher::hold(Frame unrendered, DaemonTime now) {
  std::vector<Dispatch> out;
  for (auto& [key, tracked] : tracked_) {
    if (tracked.state == Tracked::State::announced && tracked.event.frame >= unrendered) {
      apply(Finding::held, tracked, now, out);
      needs_review_ = true;
    }
  }
  return out;
}

std::vector<Dispatch> Dispatcher::abandon(DaemonTime now) {
  std::vector<Dispatch> out;
  for (auto& [key, tracked] : tracked_) {
    if (tracked.state == Tracked::State::held || tracked.event.heard_at > now) {
      apply(Finding::gone, tracked, now, out);
    }
  }
  *this = Dispatcher(selector_, lead_, now);
  return out;
}

Dispatcher::Transition Dispatcher::transition(Tracked::State state, Finding finding) {
  using enum Tracked::State;
  constexpr Transition kCancel{forgotten, Revision::cancelled};
  constexpr Transition kRetime{announced, Revision::retimed};
  constexpr Transition kSkip{skipped, Revision::none};
  // One that was skipped and is then held has not been missed yet, so it is announced afresh.
  constexpr Transition kForget{forgotten, Revision::none};
  // A row for each state, and a column for each finding: unmoved, moved, held, gone.
  constexpr std::array<std::array<Transition, 4>, 3> kTable{{
      {{{announced, Revision::none}, kRetime, {held, Revision::held}, kCancel}},  // announced
      {{kRetime, kRetime, {held, Revision::none}, kCancel}},                      // held
      {{kSkip, kSkip, kForget, kForget}},                                         // skipped
  }};
  return kTable.at(static_cast<std::size_t>(state)).at(static_cast<std::size_t>(finding));
}

void Dispatcher::apply(Finding finding, Tracked& tracked, DaemonTime now,
                       std::vector<Dispatch>& out) {
  const auto [state, message] = transition(tracked.state, finding);
  tracked.state = state;
  if (message != Revision::none) {
    tracked.event.revision = message;
    out.push_back({tracked.event, now});
  }
}

void Dispatcher::revise(const Timeline& timeline, DaemonTime now, std::vector<Dispatch>& out) {
  const Plan& plan = *timeline.plan;
  // A plan that comes late can undo what its time alone would say has been heard.
  const Frame changed_from =
      plan_ && plan.version == plan_->version + 1 ? plan.made_at : Frame{INT64_MAX};
  const bool clock_jumped = timeline.clock.jumps != clock_jumps_;
  std::optional<EventFinder> finder;
  for (auto at = tracked_.begin(); at != tracked_.end();) {
    Tracked& tracked = at->second;
    const bool was_held = tracked.state == Tracked::State::held;
    if (was_held || tracked.event.heard_at >= now || tracked.event.frame >= changed_from) {
      const auto planned =
          (finder ? *finder : finder.emplace(plan, selector_)).find(at->first, tracked.place);
      Finding finding = planned ? Finding::held : Finding::gone;
      if (planned && planned->frame) {
        const Frame frame = planned->frame->nearest();
        const auto shift = std::chrono::abs(timeline.clock.time_of(frame) - tracked.event.heard_at);
        const bool moved =
            frame != tracked.event.frame || (clock_jumped && shift > kNoticeableShift);
        finding = moved ? Finding::moved : Finding::unmoved;
        if (moved || was_held) {
          tracked.event = describe(plan, timeline.clock, selector_, *planned);
        }
      }
      apply(finding, tracked, now, out);
    }
    at = tracked.state == Tracked::State::forgotten ? tracked_.erase(at) : std::next(at);
  }
}

Frame Dispatcher::unchanged_before(const Timeline& timeline) const {
  if (!plan_) {
    return {INT64_MIN};
  }
  // The same version comes again when its features have arrived, and their past is not news.
  if (timeline.plan->version == plan_->version) {
    return timeline.clock.frame_at(polled_at_).floor();
  }
  return timeline.plan->version == plan_->version + 1 ? timeline.plan->made_at : plan_->made_at;
}

void Dispatcher::requeue(const Timeline& timeline, DaemonTime now) {
  const ClockMap& clock = timeline.clock;
  const bool joining = plan_ == nullptr;
  const auto overdue = [&](const Queued& each) {
    return due_time(each, clock) < now - kLateTolerance;
  };
  // What is overdue only because nobody polled is not late.
  std::set<std::pair<EventKey, Frame>> foreseen;
  for (const Queued& each : queue_) {
    if (!each.late && !needs_review_ && overdue(each)) {
      foreseen.emplace(each.event.key, each.due_frame);
    }
  }

  const DaemonTime oldest = std::max(polled_at_ - memory(), now - kPlanReach);
  scanned_to_ = std::max({std::min(scanned_to_, unchanged_before(timeline)),
                          clock.frame_at(oldest).floor(), forgotten_to_});
  plan_ = timeline.plan;
  clock_jumps_ = clock.jumps;
  needs_review_ = false;
  std::erase_if(queue_,
                [&](const Queued& each) { return each.event.frame->nearest() >= scanned_to_; });
  for (Queued& each : queue_) {
    each.due_frame = due_frame(each.event);
  }
  scan(clock, now);

  for (Queued& each : queue_) {
    each.late = overdue(each) && !joining && !foreseen.contains({each.event.key, each.due_frame});
  }
  // Joining replays nothing, then or under any later plan.
  std::erase_if(queue_, [&](const Queued& each) {
    const Frame frame = each.event.frame->nearest();
    if (due_time(each, clock) >= joined_at_ || (!joining && clock.time_of(frame) >= joined_at_)) {
      return false;
    }
    Tracked& skipped =
        tracked_[each.event.key] = {Tracked::State::skipped, EventPlace::of(each.event), {}};
    skipped.event.frame = frame;
    skipped.event.heard_at = clock.time_of(frame);
    return true;
  });
}

void Dispatcher::scan(const ClockMap& clock, DaemonTime now) {
  forget_heard(now);
  const Frame end =
      std::min(clock.frame_at(now + longest_lead() + kScanAhead).ceil(), plan_->horizon);
  for (const Scheduled& event : events_between(*plan_, selector_, scanned_to_, end)) {
    if (!tracked_.contains(event.key)) {
      queue_.push_back({plan_, event, due_frame(event)});
    }
  }
  if (!std::ranges::is_sorted(queue_, std::less<>{}, &Queued::due_frame)) {
    std::ranges::stable_sort(queue_, std::less<>{}, &Queued::due_frame);
  }
  scanned_to_ = std::max(scanned_to_, end);
  next_scan_ = now + kScanAhead / 2;
}

void Dispatcher::forget_heard(DaemonTime now) {
  const DaemonTime before = std::min(now, polled_at_) - memory() - kCatchUp;
  std::erase_if(tracked_, [&](const auto& item) {
    const Tracked& tracked = item.second;
    if (tracked.state == Tracked::State::held || tracked.event.heard_at >= before) {
      return false;
    }
    forgotten_to_ = std::max(forgotten_to_, tracked.event.frame + 1);
    return true;
  });
}

Frame Dispatcher::due_frame(const Scheduled& event) const {
  const Frame frame = event.frame->nearest();
  if (lead_.beats == 0) {
    return frame;
  }
  const Player* newest = plan_->find(event.player->name);
  const Player& player = newest != nullptr ? *newest : *event.player;
  const Position position =
      event.on_grid() ? position_in(*event.voice, event.song_time, 1) : position_at(player, frame);
  if (position.bpm == 0) {
    return frame;
  }
  const FrameCount limit = plan_->rate.frames(kMaxLead);
  const auto time = time_of_elapsed_beats(player, position.elapsed_beats - lead_.beats);
  const auto due = time ? player.transport.frame_of(*time) : std::nullopt;
  if (due) {
    return std::clamp(due->nearest(), frame - limit, frame + limit);
  }
  // Before the music began, or in a pause: count at the tempo of the event.
  const double speed = player.transport.motion_at(frame).speed;
  const Seconds lead{lead_.beats * 60 / (position.bpm * speed)};
  return frame - std::clamp(plan_->rate.frames(lead), -limit, limit);
}

DaemonTime Dispatcher::due_time(const Queued& queued, const ClockMap& clock) const {
  return clock.time_of(queued.due_frame) - lead_.time;
}

Nanoseconds Dispatcher::longest_lead() const {
  return lead_.beats > 0 ? kMaxLead : std::max(lead_.time, 0ns);
}

Nanoseconds Dispatcher::memory() const {
  return kCatchUp + (lead_.beats < 0 ? kMaxLead : std::max(-lead_.time, 0ns));
}

}  // namespace beatd
