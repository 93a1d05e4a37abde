#include "beatd/dispatcher.hpp"

#include <algorithm>
#include <set>

namespace beatd {
namespace {

using namespace std::chrono_literals;

/// Events are listed this far past the next that is due, so most polls read only a queue.
constexpr Nanoseconds kScanAhead = 1s;
/// A plan that arrives up to this long after its changes were heard still has them sent.
constexpr Nanoseconds kCatchUp = 2s;
/// How far past the horizon a moved event is looked for. A silent clock has beats without end.
constexpr SongTime kFarthestMove = 60s;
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
    adopt(timeline, now, out);
  } else if (now >= next_scan_) {
    scan(timeline.clock, now);
  }
  while (!waiting_.empty() && due_time(waiting_.front(), timeline.clock) <= now) {
    const Waiting& next = waiting_.front();
    Event event = describe(*plan_, timeline.clock, selector_, next.event);
    event.late = event.late || next.late;
    announced_[next.event.key] = {.event = event, .time = next.event.time};
    out.push_back({std::move(event), next.late ? now : due_time(next, timeline.clock)});
    waiting_.pop_front();
  }
  polled_at_ = now;
  return out;
}

DaemonTime Dispatcher::next_due(const ClockMap& clock) const {
  return waiting_.empty() ? next_scan_ : std::min(next_scan_, due_time(waiting_.front(), clock));
}

void Dispatcher::set_lead(Lead lead) {
  lead_ = lead;
  needs_review_ = true;
}

std::vector<Dispatch> Dispatcher::hold(Frame unrendered, DaemonTime now) {
  std::vector<Dispatch> out;
  for (auto& [key, entry] : announced_) {
    if (!entry.silent && !entry.held && entry.event.frame >= unrendered) {
      entry.held = true;
      entry.event.revision = Revision::held;
      out.push_back({entry.event, now});
      needs_review_ = true;
    }
  }
  return out;
}

std::vector<Dispatch> Dispatcher::abandon(DaemonTime now) {
  std::vector<Dispatch> out;
  for (auto& [key, entry] : announced_) {
    if (!entry.silent && (entry.held || entry.event.heard_at > now)) {
      entry.event.revision = Revision::cancelled;
      out.push_back({std::move(entry.event), now});
    }
  }
  *this = Dispatcher(selector_, lead_, now);
  return out;
}

void Dispatcher::adopt(const Timeline& timeline, DaemonTime now, std::vector<Dispatch>& out) {
  const ClockMap& clock = timeline.clock;
  const bool joining = plan_ == nullptr;
  std::set<std::pair<EventKey, Frame>> foreseen;
  for (const Waiting& waiting : waiting_) {
    if (!waiting.late && !needs_review_) {
      foreseen.emplace(waiting.event.key, waiting.due_frame);
    }
  }
  std::set<EventKey> known;
  for (const Waiting& waiting : waiting_) {
    known.insert(waiting.event.key);
  }
  // A cue that is added behind the playhead appears in the past, but nobody heard it.
  const Frame settled = !joining && timeline.plan->version == plan_->version + 1
                            ? std::min(timeline.plan->made_at, scanned_to_)
                            : Frame{INT64_MIN};
  waiting_.clear();
  revise(timeline, now, out);
  plan_ = timeline.plan;
  clock_jumps_ = clock.jumps;
  needs_review_ = false;

  const DaemonTime oldest = std::max(polled_at_ - memory(), now - kPlanReach);
  scanned_to_ = std::max(clock.frame_at(oldest).floor(), forgotten_to_);
  scan(clock, now);
  for (Waiting& waiting : waiting_) {
    waiting.late = due_time(waiting, clock) < now - kLateTolerance && !joining &&
                   !foreseen.contains({waiting.event.key, waiting.due_frame});
  }
  // Joining replays nothing, then or under any later plan.
  std::erase_if(waiting_, [&](const Waiting& waiting) {
    const bool over = clock.time_of(waiting.event.frame->nearest()) < joined_at_;
    const bool never_heard =
        waiting.event.frame->nearest() < settled && !known.contains(waiting.event.key);
    if (!never_heard && (due_time(waiting, clock) >= joined_at_ || !(joining || over))) {
      return false;
    }
    announced_[waiting.event.key] = {.event = describe(*plan_, clock, selector_, waiting.event),
                                     .time = waiting.event.time,
                                     .silent = true};
    return true;
  });
}

void Dispatcher::revise(const Timeline& timeline, DaemonTime now, std::vector<Dispatch>& out) {
  const Plan& plan = *timeline.plan;
  // A plan that comes late can undo what its time alone would say has been heard.
  const Frame changed_from =
      plan_ && plan.version == plan_->version + 1 ? plan.made_at : Frame{INT64_MAX};
  const auto unheard = [&](const Announced& entry) {
    return entry.held || entry.event.heard_at >= now || entry.event.frame >= changed_from;
  };

  // Most events stay where they were in their player's time. The rest of the plan is searched
  // only for one that is missing there.
  const bool is_ending =
      selector_.kind == EventKind::cue_end || selector_.kind == EventKind::segment;
  std::map<EventKey, Scheduled> planned;
  const ExactFrame earliest = timeline.clock.frame_at(now - kCatchUp);
  for (const bool whole_plan : {false, true}) {
    std::map<std::size_t, PlayerTime> search_to;
    for (const auto& [key, entry] : announced_) {
      if (unheard(entry) && key.player < plan.players.size() && !planned.contains(key)) {
        const PlayerTime far =
            is_ending ? kNever
                      : plan.players[key.player].transport.time_at(plan.horizon) + kFarthestMove;
        search_to[key.player] =
            whole_plan ? far : std::max(search_to[key.player], entry.time + kSeamGrace);
      }
    }
    for (const auto& [index, end] : search_to) {
      const Player& player = plan.players[index];
      const PlayerTime first = player.transport.time_at(earliest) - kSeamGrace;
      for (const Scheduled& event : player_events(player, index, selector_, first, end)) {
        planned.emplace(event.key, event);
      }
    }
  }

  const bool clock_jumped = timeline.clock.jumps != clock_jumps_;
  const auto send = [&](Announced& entry, Revision revision) {
    entry.held = revision == Revision::held;
    entry.event.revision = revision;
    if (!entry.silent) {
      out.push_back({entry.event, now});
    }
  };
  for (auto at = announced_.begin(); at != announced_.end();) {
    Announced& entry = at->second;
    bool forget = false;
    if (const auto found = planned.find(at->first); !unheard(entry)) {
      // What was heard stands.
    } else if (found == planned.end()) {
      send(entry, Revision::cancelled);
      forget = true;
    } else if (!found->second.frame) {
      forget = entry.silent;
      if (!entry.held) {
        send(entry, Revision::held);
      }
    } else {
      Event moved = describe(plan, timeline.clock, selector_, found->second);
      const auto shift = std::chrono::abs(moved.heard_at - entry.event.heard_at);
      if (entry.held || moved.frame != entry.event.frame ||
          (clock_jumped && shift > kNoticeableShift)) {
        entry.event = std::move(moved);
        entry.time = found->second.time;
        send(entry, Revision::retimed);
      }
    }
    at = forget ? announced_.erase(at) : std::next(at);
  }
}

void Dispatcher::scan(const ClockMap& clock, DaemonTime now) {
  forget_heard(now);
  const Frame end =
      std::min(clock.frame_at(now + longest_lead() + kScanAhead).ceil(), plan_->horizon);
  for (const Scheduled& event : events_between(*plan_, selector_, scanned_to_, end)) {
    if (!announced_.contains(event.key)) {
      waiting_.push_back({event, due_frame(event)});
    }
  }
  std::ranges::stable_sort(waiting_, std::less<>{}, &Waiting::due_frame);
  scanned_to_ = std::max(scanned_to_, end);
  next_scan_ = now + kScanAhead / 2;
}

void Dispatcher::forget_heard(DaemonTime now) {
  const DaemonTime before = std::min(now, polled_at_) - memory() - kCatchUp;
  std::erase_if(announced_, [&](const auto& item) {
    const Announced& entry = item.second;
    if (entry.held || entry.event.heard_at >= before) {
      return false;
    }
    forgotten_to_ = std::max(forgotten_to_, entry.event.frame + 1);
    return true;
  });
}

Frame Dispatcher::due_frame(const Scheduled& event) const {
  const Frame frame = event.frame->nearest();
  if (lead_.beats == 0) {
    return frame;
  }
  const Player& player = plan_->players[event.key.player];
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

DaemonTime Dispatcher::due_time(const Waiting& waiting, const ClockMap& clock) const {
  return clock.time_of(waiting.due_frame) - lead_.time;
}

Nanoseconds Dispatcher::longest_lead() const {
  return lead_.beats > 0 ? kMaxLead : std::max(lead_.time, 0ns);
}

Nanoseconds Dispatcher::memory() const {
  return kCatchUp + (lead_.beats < 0 ? kMaxLead : std::max(-lead_.time, 0ns));
}

}  // namespace beatd
