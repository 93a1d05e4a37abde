// How the conductor plays its pending orders out.
#include "conductor/boundary.hpp"
#include "conductor/conductor.hpp"

namespace beatd {
namespace {

/// A plan is used for a while, and must still reach kPlanReach ahead at the end of that.
constexpr auto kUnrolled = kPlanReach + std::chrono::seconds{4};
/// An event announced with the longest lead at the top speed must stay in the plan however
/// much the player then slows down, or it would look cancelled.
constexpr SongTime kUnrolledSongTime = (kMaxLead + std::chrono::seconds{1}) * 4;

}  // namespace

Plan Conductor::unroll() const {
  Plan plan{.run_id = {},
            .rate = rate_,
            .horizon = now_ + rate_.frames(kUnrolled),
            .made_at = now_,
            .declick = declick_,
            .players = {}};
  for (Deck& each : play_out()) {
    each.stage().finish();
    plan.players.push_back(std::move(each.stage().player));
  }
  return plan;
}

std::vector<Deck> Conductor::play_out() const {
  Conductor future = *this;
  const Frame horizon = now_ + rate_.frames(kUnrolled);
  future.run_to(horizon);
  if (!future.pending_.empty()) {
    future.land_beyond(horizon);
  }
  for (Deck& each : future.decks_) {
    each.extend_to(each.player().transport.time_at(now_) + kUnrolledSongTime);
  }
  return std::move(future.decks_);
}

void Conductor::land_beyond(Frame horizon) {
  std::erase_if(pending_, [](const Pending& each) { return !each.order.waits_for_music(); });
  std::vector<Player> as_they_are;
  double slowest = kMaxSpeed;
  for (Deck& each : decks_) {
    as_they_are.push_back(each.player());
    each.stage().player.transport.set_paused(horizon, false);
    slowest = std::min(slowest, each.player().transport.motion_at(horizon).speed);
  }
  run_to(horizon + rate_.frames(Seconds{to_seconds(kUnrolledSongTime) / slowest}));
  for (std::size_t index = 0; index < decks_.size(); ++index) {
    Player& player = decks_[index].stage().player;
    if (as_they_are[index].transport.motion_at(horizon).paused) {
      // Its notices keep their place in its time, like everything else that the pause holds.
      for (Notice& notice : player.notices) {
        notice.held_at = notice.frame >= horizon
                             ? std::optional(player.transport.time_at(notice.frame))
                             : std::nullopt;
      }
      player.transport = std::move(as_they_are[index].transport);
    }
  }
}

std::optional<Frame> Conductor::run_to(Frame frame, OrderId watched) {
  while (true) {
    auto next = pending_.end();
    Frame earliest = frame;
    for (auto at = pending_.begin(); at != pending_.end(); ++at) {
      const auto lands = landing(at->order, earliest);
      if (lands && (next == pending_.end() || *lands < earliest)) {
        next = at;
        earliest = *lands;
      }
    }
    now_ = earliest;
    if (next == pending_.end()) {
      break;
    }
    const Pending due = std::move(*next);
    pending_.erase(next);
    // Orders for the same boundary land together, even if the first of them takes it away.
    for (Pending& other : pending_) {
      if (other.order.boundary && due.order.boundary && landing(other.order, now_)) {
        other.order.boundary.reset();
      }
    }
    if (due.id == watched) {
      land(due);
      return now_;
    }
    const std::vector<Deck> before = decks_;
    try {
      land(due);
    } catch (const Error&) {
      decks_ = before;  // A later order took away what it needed, such as its song.
    }
  }
  for (Deck& each : decks_) {
    each.extend_to(now_);
  }
  // What waited for music that is over must not spring up when other music starts.
  if (std::ranges::all_of(pending_, [](auto& each) { return each.order.boundary.has_value(); })) {
    std::erase_if(pending_,
                  [&](auto& each) { return deck(each.order.boundary->player).stopped(now_); });
  }
  return std::nullopt;
}

void Conductor::land(const Pending& pending) {
  Moment moment{now_, pending.id};
  for (const Step& step : pending.order.steps) {
    decks_[index_of(step.player)].apply(step.action, moment);
    ++moment.id;
    std::erase_if(pending_, [&](const Pending& other) {
      const bool on_its_grid = other.order.boundary && other.order.boundary->player == step.player;
      return other.id < pending.id && holds<action::Stop, action::Load, action::Restart>(step) &&
             ((on_its_grid && holds<action::Stop>(step)) ||
              has_step<action::Transition, action::PlayStinger>(other.order, step.player));
    });
  }
}

std::optional<Frame> Conductor::landing(const Order& order, Frame limit) const {
  Frame first = std::max(order.not_before, now_);
  if (order.not_before_time > PlayerTime{}) {
    const Deck& timekeeper = deck(order.timekeeper());
    const auto room = timekeeper.player().transport.frame_of(order.not_before_time);
    first = room ? std::max(first, room->ceil()) : limit + 1;
  }
  if (first > limit) {
    return std::nullopt;
  }
  return order.boundary ? next_boundary(deck(order.boundary->player), *order.boundary, first, limit)
                        : first;
}

}  // namespace beatd
