#include "conductor/performance.hpp"

#include <fmt/core.h>

#include "conductor/boundary.hpp"
#include "conductor/hold.hpp"

namespace beatd {
namespace {

/// Rounding can put a boundary that is on a frame a few ticks before it.
constexpr SongTime kRoundingTicks{16};

bool starts_player(const Policy& policy) { return policy.starts != Policy::Starts::never; }
bool changes_events(const Policy& policy) { return policy.changes != Policy::Changes::nothing; }

std::string boundary_text(const Selector& boundary) {
  if (boundary.kind == EventKind::cue) {
    return boundary.name.empty() ? "cue" : "cue '" + words::printable(boundary.name) + "'";
  }
  return boundary.kind == EventKind::segment ? "exit" : boundary.grid.name;
}

/// Whether an order is for that player, or waits for it.
bool involves(const Order& order, const std::string& player) {
  return order.addresses(player) || order.timekeeper() == player;
}

/// Whether a step that lands takes the place of an earlier order that still waits.
bool replaces(const Step& step, const Order& earlier) {
  using enum Policy::Replaces;
  switch (policy_of(step.action).replaces) {
    case nothing:
    case jumps:
      return false;
    case states:
      return earlier.any_step(step.player,
                              [](const Policy& its) { return its.replaces == states; });
    case music:
      return earlier.any_step(
          step.player, [](const Policy& its) { return its.subject == Policy::Subject::music; });
    case everything:
      break;
  }
  return involves(earlier, step.player);
}

}  // namespace

bool Performance::awaits(const std::string& player) const {
  return std::ranges::any_of(waiting_,
                             [&](const Waiting& each) { return involves(*each.order, player); });
}

void Performance::make_players(OrderId id, const Order& order) {
  // The show that `main` is given in the same batch is the one to share, and is not there yet.
  const bool new_show = order.loads(players.all().front().name());
  for (const Step& step : order.steps) {
    const Policy::Makes how = policy_of(step.action).makes;
    players.make(step.player, new_show ? std::min(how, Policy::Makes::empty_player) : how,
                 {now_, id}, is_busy(order));
    players.at(step.player);
  }
}

Roster::IsAwaited Performance::is_busy(const Order& order) const {
  return [&](const std::string& player) { return awaits(player) || involves(order, player); };
}

std::string replaced_by(OrderId id, const Order& order) {
  return fmt::format("command {} ({}) replaced it", id,
                     order.summary.substr(0, order.summary.find(' ')));
}

void Performance::announce(const Waiting& waiting, const std::string& name,
                           const std::string& cause, bool is_fault) {
  TransportEvent event{name,
                       now_,
                       waiting.id,
                       {{"id", std::to_string(waiting.id)}, {"command", waiting.order->summary}},
                       is_fault};
  if (!cause.empty()) {
    event.payload["cause"] = cause;
  }
  for (const std::string& each : waiting.order->players()) {
    if (PlayerModel* player = players.find_even_removed(each)) {
      player->extend_to(player->arrangement.time_at(now_));
      player->announce(event);
      player->busy_at = now_;
    }
  }
}

std::size_t Performance::drop_if(const std::function<bool(const Waiting&)>& test,
                                 const std::string& cause) {
  return std::erase_if(waiting_, [&](const Waiting& each) {
    const bool dropped = test(each);
    if (dropped) {
      announce(each, "dropped", cause);
    }
    return dropped;
  });
}

void Performance::land_now(OrderId id, const Order& order) {
  perform_steps(id, order, std::nullopt);
}

bool Performance::awaits_cue_here(const Waiting& waiting) const {
  const Order& order = *waiting.order;
  const PlayerModel* player = players.find(order.timekeeper());
  if (player == nullptr || !order.timed_by_user || !order.boundary ||
      order.boundary->kind != EventKind::cue || order.boundary->name.empty()) {
    return false;
  }
  const PlayerTime now = player->arrangement.time_at(now_);
  const auto cue =
      next_boundary(*player, *order.boundary, now, now - kRoundingTicks, waiting.deadline);
  return cue && cue->reached && cue->in_same_segment;
}

void Performance::perform_steps(OrderId id, const Order& order,
                                std::optional<PlayerTime> boundary) {
  // What waits for a cue of this segment must not fire on a cue of that name in other music.
  std::map<OrderId, std::uint64_t> entries_before;
  for (const Waiting& other : waiting_) {
    const std::string& timekeeper = other.order->timekeeper();
    if (other.id < id && order.any_step(timekeeper, changes_events) && awaits_cue_here(other)) {
      PlayerModel& player = players.at(timekeeper);
      player.extend_to(player.arrangement.time_at(now_));
      entries_before[other.id] = player.entries();
    }
  }

  Moment moment{now_, id};
  for (const Step& step : order.steps) {
    moment.boundary = step.player == order.timekeeper() ? boundary : std::nullopt;
    players.make(step.player, policy_of(step.action).makes, moment, is_busy(order));
    perform(step.action, players.at(step.player), moment);
    ++moment.id;
  }

  drop_replaced(id, order);
  for (const auto& [other, entries] : entries_before) {
    const auto waiting = std::ranges::find(waiting_, other, &Waiting::id);
    if (waiting != waiting_.end() &&
        (!awaits_cue_here(*waiting) ||
         players.at(waiting->order->timekeeper()).entries() != entries)) {
      announce(*waiting, "dropped",
               fmt::format("after command {}, its {} no longer comes", id,
                           boundary_text(*waiting->order->boundary)),
               true);
      waiting_.erase(waiting);
    }
  }
}

void Performance::drop_replaced(OrderId id, const Order& order) {
  if (waiting_.empty()) {
    return;
  }
  drop_if(
      [&](const Waiting& other) {
        return other.id < id &&
               std::ranges::any_of(
                   order.steps, [&](const Step& step) { return replaces(step, *other.order); });
      },
      replaced_by(id, order));
}

std::optional<Performance::Landing> Performance::find_landing(const Waiting& waiting,
                                                              Frame limit) const {
  const Order& order = *waiting.order;
  const Frame first = std::max(order.not_before, now_);
  const auto within = [&](Landing landing) {
    return landing.frame <= limit ? std::optional(std::move(landing)) : std::nullopt;
  };
  if (!order.waits_for_music()) {
    return within({first});
  }
  const PlayerModel* player = players.find(order.timekeeper());
  if (player == nullptr) {
    return Landing{now_, {}, fmt::format("player '{}' has been removed", order.timekeeper())};
  }
  // Frames are rounded down, so that a boundary's own events fall after whatever lands there.
  const Transport& transport = player->transport();
  const auto at = [&](PlayerTime time) -> std::optional<Landing> {
    const auto frame = transport.frame_of(time);
    if (!frame) {
      return std::nullopt;
    }
    return within(frame->floor() >= first ? Landing{frame->floor(), time} : Landing{first});
  };
  if (!order.boundary) {
    return at(order.not_before_time);
  }

  const auto found =
      next_boundary(*player, *order.boundary, transport.time_at(now_),
                    std::max(transport.time_at(first), order.not_before_time) - kRoundingTicks,
                    std::min(transport.time_at(limit + 1) + kRoundingTicks, waiting.deadline));
  if (found && found->reached) {
    return at(found->time);
  }
  const bool will_start = std::ranges::any_of(waiting_, [&](const Waiting& other) {
    return other.id < waiting.id && other.order->any_step(player->name(), starts_player);
  });
  const bool music_ends = found && !will_start;
  const auto frame = transport.frame_of(music_ends ? found->time : waiting.deadline);
  if (!frame && !(music_ends && found->time <= transport.time_at(now_))) {
    return std::nullopt;
  }
  return within(
      {frame ? std::max(frame->ceil(), now_) : now_,
       {},
       fmt::format("player '{}' reaches no {} {}", player->name(), boundary_text(*order.boundary),
                   music_ends ? "before its music ends" : "in the next 10 minutes")});
}

std::string Performance::land_or_drop(const Waiting& waiting, const Landing& landing) {
  std::string cause = landing.failure;
  if (cause.empty()) {
    std::vector<PlayerModel> before;
    for (const std::string& name : waiting.order->players()) {
      before.push_back(*players.find_even_removed(name));
    }
    try {
      announce(waiting, "landed");
      perform_steps(waiting.id, *waiting.order, landing.boundary);
      return {};
    } catch (const Error& error) {
      cause = error.what();
      for (PlayerModel& player : before) {
        *players.find_even_removed(player.name()) = std::move(player);
      }
    }
  }
  announce(waiting, "dropped", cause, true);
  return cause;
}

void Performance::land_all(const Limit& limit, const AfterEach& after_each) {
  // A landing stays known until an order changes the player that it depends on.
  std::map<OrderId, std::optional<Landing>> known;
  while (!waiting_.empty()) {
    std::vector<std::pair<OrderId, Landing>> due;
    for (const Waiting& each : waiting_) {
      const auto [entry, is_new] = known.try_emplace(each.id);
      auto& landing = entry->second;
      landing = is_new ? find_landing(each, limit(*each.order)) : std::move(landing);
      if (landing && !due.empty() && landing->frame < due.front().second.frame) {
        due.clear();
      }
      if (landing && (due.empty() || landing->frame == due.front().second.frame)) {
        due.emplace_back(each.id, *landing);
      }
    }
    if (due.empty()) {
      return;
    }
    // Orders for the same boundary land together, even if the first of them takes it away.
    now_ = due.front().second.frame;
    for (const auto& [id, landing] : due) {
      const auto found = std::ranges::find(waiting_, id, &Waiting::id);
      if (found == waiting_.end()) {
        continue;
      }
      const Waiting waiting = *found;  // NOLINT(performance-unnecessary-copy-initialization)
      waiting_.erase(found);
      const std::size_t others = waiting_.size();
      if (!after_each(waiting, land_or_drop(waiting, landing))) {
        return;
      }
      for (const Waiting& other : waiting_) {
        if (waiting_.size() < others ||
            waiting.order->any_step(other.order->timekeeper(), changes_events)) {
          known.erase(other.id);
        }
      }
    }
  }
}

void Performance::run_to(Frame frame, const Observer& observer) {
  land_all([&](const Order&) { return frame; },
           [&](const Waiting& waiting, const std::string& cause) {
             if (observer) {
               observer(waiting.id, now_, cause);
             }
             return true;
           });
  now_ = frame;
  for (PlayerModel& player : players.all()) {
    player.extend_to(player.arrangement.time_at(now_));
  }
}

std::optional<Frame> Performance::run_until_landed(OrderId id, Frame limit) {
  std::optional<Frame> landed;
  land_all([&](const Order&) { return limit; },
           [&](const Waiting& waiting, const std::string& cause) {
             if (waiting.id == id) {
               landed = cause.empty() ? now_ : throw Error(cause);
             }
             return !landed;
           });
  return landed;
}

std::vector<Player> Performance::play_out(Frame horizon, SongTime reach) && {
  std::map<std::string, PlayerTime> ends;
  for (const PlayerModel& player : players.all()) {
    ends[player.name()] = player.arrangement.time_at(now_) + reach;
  }
  run_to(horizon);

  // What a pause or a slow speed keeps past the horizon stays in the plan, held or far off, so that
  // it does not look cancelled.
  std::erase_if(waiting_, [&](const Waiting& each) { return each.order->not_before > horizon; });
  std::map<std::string, Hold> holds;
  const auto end_pauses = [&] {
    for (PlayerModel& player : players.all()) {
      if (player.arrangement.paused(now_) && awaits(player.name())) {
        holds.try_emplace(player.name(), player, now_);
        player.transport().set_paused(now_, false);
      }
    }
    for (const Waiting& each : waiting_) {
      for (const Step& step : holds.contains(each.order->timekeeper())
                                  ? std::span(each.order->steps)
                                  : std::span<const Step>{}) {
        holds.try_emplace(step.player, *players.find_even_removed(step.player), now_);
      }
    }
    return true;
  };
  end_pauses();
  land_all(
      [&](const Order& order) {
        const Transport& transport = players.find_even_removed(order.timekeeper())->transport();
        return transport.frame_of(ends.at(order.timekeeper())).value_or(now_).floor();
      },
      [&](const Waiting&, const std::string&) { return end_pauses(); });

  std::vector<Player> played;
  for (PlayerModel& player : players.all()) {
    player.extend_to(ends.at(player.name()));
    played.push_back(std::move(player.arrangement.player));
    if (const auto hold = holds.find(played.back().name); hold != holds.end()) {
      hold->second.apply_to(played.back());
    }
  }
  return played;
}

}  // namespace beatd
