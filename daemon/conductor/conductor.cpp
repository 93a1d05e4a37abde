#include "conductor/conductor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "beatd/error.hpp"
#include "beatd/wire/text.hpp"
#include "conductor/boundary.hpp"

namespace beatd {
namespace {

constexpr std::size_t kMaxPlayers = 64;
constexpr std::size_t kMaxPending = 256;
/// How far ahead a command may land.
constexpr std::chrono::minutes kLongestWait{10};
/// A plan is used for a while, and must still reach kPlanReach ahead at the end of that.
constexpr auto kUnrolled = kPlanReach + std::chrono::seconds{4};
/// An event announced with the longest lead at the top speed must stay in the plan however
/// much the player then slows down, or it would look cancelled.
constexpr SongTime kUnrolledSongTime = (kMaxLead + std::chrono::seconds{1}) * 4;

void check_player_name(const std::string& name) {
  const auto bad = [](unsigned char c) { return c == '/' || c <= ' '; };
  if (name.empty() || name.size() > 64 || std::ranges::any_of(name, bad)) {
    throw Error("a player's name must be 1 to 64 bytes long, with no slash or space");
  }
}

}  // namespace

Conductor::Conductor(SampleRate rate, FrameCount declick) : rate_(rate), declick_(declick) {
  decks_.emplace_back("main", rate, declick);
}

Receipt Conductor::submit(Order order) {
  if (order.cancels) {
    withdraw(*order.cancels);
    return {*order.cancels, now_};
  }
  order.not_before = std::max(order.not_before, now_ + rate_.frames(order.delay));
  const Frame limit = now_ + rate_.frames(kLongestWait);
  if (order.not_before > limit) {
    throw Error("a command can wait for at most 10 minutes");
  }
  drop_needless_boundary(order);
  if (pending_.size() >= kMaxPending && (order.boundary || order.not_before > now_)) {
    throw Error("256 commands are already waiting to land");
  }

  Conductor trial = *this;
  trial.add_players(order);
  trial.pending_.push_back({next_id_, order});
  const Receipt receipt{next_id_, trial.run_to(limit, next_id_)};
  if (!receipt.frame && !trial.deck(order.boundary.value().player).paused(limit)) {
    const Selector& boundary = *order.boundary;
    throw Error(fmt::format("player '{}' reaches no {} in the next 10 minutes", boundary.player,
                            boundary.kind != EventKind::cue ? boundary.grid.name
                            : boundary.name.empty()         ? "cue"
                                                            : "cue '" + boundary.name + "'"));
  }
  add_players(order);
  const OrderId id = next_id_;
  next_id_ += std::max<std::size_t>(order.steps.size(), 1);
  pending_.push_back({id, std::move(order)});
  run_to(now_);
  return receipt;
}

void Conductor::advance(Frame frame) {
  run_to(std::max(frame, now_));
  for (Deck& each : decks_) {
    each.forget_before(now_ - rate_.frames(kPlanReach));
  }
}

void Conductor::replace(const Segment& old, const std::shared_ptr<const Segment>& segment) {
  for (Deck& each : decks_) {
    each.replace(old, segment, now_);
  }
  for (Pending& pending : pending_) {
    for (Step& step : pending.order.steps) {
      if (auto* load = std::get_if<action::Load>(&step.action);
          load != nullptr && load->segment.get() == &old) {
        load->segment = segment;
      }
    }
  }
}

std::vector<std::shared_ptr<const Segment>> Conductor::segments() const {
  std::vector<std::shared_ptr<const Segment>> found;
  for (const Deck& each : decks_) {
    if (each.segment()) {
      found.push_back(each.segment());
    }
  }
  for (const Pending& pending : pending_) {
    for (const Step& step : pending.order.steps) {
      if (const auto* load = std::get_if<action::Load>(&step.action)) {
        found.push_back(load->segment);
      }
    }
  }
  return found;
}

Plan Conductor::unroll() const {
  Plan plan{.run_id = {},
            .rate = rate_,
            .horizon = now_ + rate_.frames(kUnrolled),
            .declick = declick_,
            .players = {}};
  Conductor future = *this;
  future.run_to(plan.horizon);
  for (Deck& each : future.decks_) {
    each.extend_to(each.player().transport.time_at(now_) + kUnrolledSongTime);
    plan.players.push_back(each.player());
  }
  return plan;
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
      if (other.order.boundary && landing(other.order, now_)) {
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
  std::erase_if(pending_, [&](const Pending& pending) {
    return pending.order.boundary && deck(pending.order.boundary->player).stopped(now_) &&
           std::ranges::all_of(pending_, [](auto& any) { return any.order.boundary.has_value(); });
  });
  return std::nullopt;
}

void Conductor::land(const Pending& pending) {
  Moment moment{now_, pending.id};
  for (const Step& step : pending.order.steps) {
    deck_for(step).apply(step.action, moment);
    ++moment.id;
    if (std::holds_alternative<action::Stop>(step.action)) {
      std::erase_if(pending_, [&](const Pending& other) {
        return other.order.boundary && other.order.boundary->player == step.player;
      });
    }
  }
}

std::optional<Frame> Conductor::landing(const Order& order, Frame limit) const {
  const Frame first = std::max(order.not_before, now_);
  if (first > limit) {
    return std::nullopt;
  }
  return order.boundary ? next_boundary(deck(order.boundary->player), *order.boundary, first, limit)
                        : first;
}

void Conductor::withdraw(OrderId id) {
  if (std::erase_if(pending_, [&](const Pending& pending) { return pending.id == id; }) == 0) {
    throw Error(fmt::format("command {} is not waiting; it may have landed already", id));
  }
}

/// An order that would start a player cannot wait for that player's own grid.
void Conductor::drop_needless_boundary(Order& order) const {
  if (!order.boundary) {
    return;
  }
  const bool starts_it = std::ranges::any_of(order.steps, [&](const Step& step) {
    return step.player == order.boundary->player &&
           (std::holds_alternative<action::Play>(step.action) ||
            std::holds_alternative<action::Resume>(step.action) ||
            std::holds_alternative<action::Load>(step.action));
  });
  const auto found = std::ranges::find(decks_, order.boundary->player,
                                       [](const Deck& each) { return each.player().name; });
  if (starts_it && (found == decks_.end() || found->stopped(now_) || found->paused(now_))) {
    order.boundary.reset();
  }
}

const Deck& Conductor::deck(const std::string& name) const {
  for (const Deck& each : decks_) {
    if (each.player().name == name) {
      return each;
    }
  }
  throw Error(fmt::format("there is no player named '{}'", wire::printable(name)));
}

Deck& Conductor::deck_for(const Step& step) {
  return decks_[static_cast<std::size_t>(&deck(step.player) - decks_.data())];
}

/// Done when the order is taken, not when it lands, so that a player has one place in all plans.
void Conductor::add_players(const Order& order) {
  for (const Step& step : order.steps) {
    const auto named = [&](const Deck& each) { return each.player().name == step.player; };
    if (std::holds_alternative<action::Load>(step.action) && std::ranges::none_of(decks_, named)) {
      check_player_name(step.player);
      if (decks_.size() >= kMaxPlayers) {
        throw Error("there can be at most 64 players");
      }
      decks_.emplace_back(step.player, rate_, declick_);
    }
  }
}

}  // namespace beatd
