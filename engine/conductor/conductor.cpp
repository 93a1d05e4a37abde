#include "conductor/conductor.hpp"

#include <fmt/core.h>

#include "conductor/aim.hpp"
#include "conductor/continuity.hpp"

namespace beatd {
namespace {

constexpr std::size_t kMaxWaiting = 256;
/// A plan is used for a while, and must still reach kPlanReach ahead at the end of that.
constexpr auto kPlanned = kPlanReach + 2 * kReplanEvery;

/// Where an order will land. Empty if a pause holds it. Throws Error if it would not land even
/// then.
std::optional<Frame> try_out(Performance& trial, OrderId id, const Order& order, FrameCount wait) {
  if (const auto frame = trial.run_until_landed(id, trial.now() + wait)) {
    return frame;
  }
  if (Transport& transport = trial.players.at(order.timekeeper()).transport();
      transport.motions().back().paused) {
    transport.set_paused(trial.now(), false);
    trial.run_until_landed(id, trial.now() + wait + 1);
    return std::nullopt;
  }
  throw Error(fmt::format("player '{}' reaches no place for it in the next 10 minutes",
                          order.timekeeper()));
}

}  // namespace

Conductor::Conductor(SampleRate rate, FrameCount declick)
    : rate_(rate), declick_(declick), performance_(rate, declick) {
  plan();
}

Receipt Conductor::submit(Order order) {
  // Only a change of state looks at the plan, for its notice.
  if (changed_ && order.any_step([](const Policy& policy) {
        return policy.replaces == Policy::Replaces::states;
      })) {
    plan();
  }
  const OrderId first_free = std::max(next_id_, order.old_ids.first_free);
  const std::size_t steps = order.steps.size();
  order.old_ids.own = order.old_ids.own > 0 ? order.old_ids.own : first_free;
  Performance next = performance_;
  Receipt receipt = take(std::move(order), next);
  next.run_to(now());
  performance_ = std::move(next);
  next_id_ = first_free + steps;
  changed_ = true;
  return receipt;
}

Receipt Conductor::take(Order order, Performance& next) const {
  if (order.cancels) {
    if (next.drop_if([&](const auto& each) { return each.id == order.cancels; },
                     "it was cancelled") == 0) {
      throw Error(
          fmt::format("command {} is not waiting; it may have landed already", *order.cancels));
    }
    return {*order.cancels, now()};
  }

  const OrderId id = order.old_ids.own;
  const FrameCount longest_wait = rate_.frames(kLongestWait);
  order.not_before = std::max(order.not_before, now() + rate_.frames(order.delay));
  if (order.not_before > now() + longest_wait) {
    throw Error("a command can wait for at most 10 minutes");
  }
  next.make_players(id, order);
  aim(order, id, next, *plan_);
  if (order.not_before == now() && !order.waits_for_music()) {
    next.land_now(id, order);
    return {id, now()};
  }
  if (next.waiting().size() >= kMaxWaiting) {
    throw Error("256 commands are already waiting to land");
  }

  const Transport& transport = next.players.at(order.timekeeper()).transport();
  const auto kept = std::make_shared<Order>(std::move(order));
  const Performance::Waiting waiting{
      id, kept,
      std::max(transport.time_at(now()) + kLongestWait, transport.time_at(now() + longest_wait))};
  next.add(waiting);
  Performance trial = next;
  Receipt receipt{id, try_out(trial, id, *kept, longest_wait)};
  // A stinger's cues may be announced at once, so a later change of grid must not bring it forward.
  if (const auto has_lead_in =
          [&](const Step& step) {
            return step.player == kept->timekeeper() &&
                   std::holds_alternative<action::PlayStinger>(step.action);
          };
      kept->boundary && std::ranges::any_of(kept->steps, has_lead_in)) {
    const PlayerTime lands =
        trial.players.find_even_removed(kept->timekeeper())->arrangement.time_at(trial.now());
    kept->not_before_time = std::max(kept->not_before_time, lands - kSeamGrace);
  }
  next.announce(waiting, "waiting");
  return receipt;
}

void Conductor::advance(Frame frame) {
  if (changed_) {
    plan();
  }
  performance_.run_to(std::max(frame, now()));
  performance_.players.forget_past(
      now(), [&](const std::string& player) { return performance_.awaits(player); });
}

bool Conductor::correct_length(const std::string& player, const Segment& segment, SongTime length) {
  const bool corrected = players().find(player) != nullptr &&
                         performance_.players.at(player).correct_length(segment, length, now());
  changed_ = changed_ || corrected;
  return corrected;
}

const std::shared_ptr<const Plan>& Conductor::plan() {
  if (!changed_ && plan_->made_at == now()) {
    return plan_;
  }
  // It moves in steps, so that one player's command does not bring another's future into view.
  const Frame horizon = now() - now().index % rate_.frames(kReplanEvery) + rate_.frames(kPlanned);
  auto next = std::make_shared<Plan>(
      Plan{.run_id = {},
           .rate = rate_,
           .horizon = horizon,
           .made_at = now(),
           .declick = declick_,
           .players = Performance(performance_).play_out(horizon, kAnnouncedReach)});
  const Player none{.name = {}, .transport = Transport{rate_}};
  const auto earlier = plan_ ? std::span(plan_->players) : std::span<const Player>{};
  for (Player& player : next->players) {
    const auto before = std::ranges::find(earlier, player.name, &Player::name);
    join(before != earlier.end() ? *before : none, player,
         {now(), declick_, plan_has_score_edits_, next_serial_});
    add_tails(player, now(), declick_);
    player.removed = player.removed && players().find(player.name) == nullptr;
  }
  plan_has_score_edits_ = std::ranges::any_of(waiting(), [](const auto& each) {
    return each.order->any_step(
        [](const Policy& policy) { return policy.changes == Policy::Changes::score; });
  });
  changed_ = false;
  return plan_ = std::move(next);
}

std::vector<PendingOrder> Conductor::pending() const {
  std::vector<PendingOrder> all;
  for (const auto& each : waiting()) {
    all.push_back({each.id, each.order});
  }
  if (!all.empty()) {
    Performance(performance_)
        .run_to(now() + rate_.frames(kLongestWait),
                [&](OrderId id, Frame frame, const std::string& cause) {
                  PendingOrder& order = *std::ranges::find(all, id, &PendingOrder::id);
                  order.frame = cause.empty() ? std::optional(frame) : std::nullopt;
                  order.drop_cause = cause;
                });
  }
  return all;
}

std::optional<Frame> Conductor::end_of_music(Frame limit) const {
  Performance future = performance_;
  // In steps, so that the voices of a long way are not all kept.
  while (future.now() < limit) {
    future.run_to(std::min(limit, future.now() + rate_.frames(kLongestWait)));
    std::optional<Frame> end = now();
    for (const PlayerModel& player : future.players.all()) {
      const Player& sound = player.arrangement.player;
      for (const auto* voices : {&sound.voices, &sound.overlays}) {
        for (const Voice& voice : *voices) {
          const auto frame = voice.end < sound.transport.time_at(future.now())
                                 ? sound.transport.frame_of(voice.end)
                                 : std::nullopt;
          end = end && frame ? std::optional(std::max(*end, frame->nearest())) : std::nullopt;
        }
      }
    }
    if (end && future.waiting().empty()) {
      return end;
    }
    future.players.forget_past(future.now(), [](const std::string&) { return true; });
  }
  return std::nullopt;
}

}  // namespace beatd
