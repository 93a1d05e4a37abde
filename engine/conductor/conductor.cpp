#include "conductor/conductor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "beatd/wire/commands.hpp"
#include "conductor/aim.hpp"

namespace beatd {
namespace {

constexpr std::size_t kMaxPlayers = 64;
constexpr std::size_t kMaxPending = 256;
/// How far ahead a command may land.
constexpr std::chrono::minutes kLongestWait{10};
void check_player_name(const std::string& name) {
  const auto bad = [](unsigned char c) { return c == '/' || c <= ' '; };
  if (name.empty() || name.size() > 64 || std::ranges::any_of(name, bad)) {
    throw Error("a player's name must be 1 to 64 bytes long, with no slash or space");
  }
}

std::string boundary_text(const Selector& boundary) {
  if (boundary.kind == EventKind::cue) {
    return boundary.name.empty() ? "cue" : "cue '" + words::printable(boundary.name) + "'";
  }
  return boundary.kind == EventKind::segment ? "exit" : boundary.grid.name;
}

}  // namespace

Conductor::Conductor(SampleRate rate, FrameCount declick) : rate_(rate), declick_(declick) {
  decks_.emplace_back("main", rate, declick);
}

Receipt Conductor::submit(Order order) {
  Conductor next = *this;
  const Receipt receipt = next.take(std::move(order));
  if (std::ranges::any_of(decks_,
                          [](const Deck& each) { return each.repertoire().show != nullptr; })) {
    const std::vector<Deck> before = play_out();
    const std::vector<Deck> after = next.play_out();
    for (std::size_t index = 0; index < before.size(); ++index) {
      next.decks_[index].stage().reconcile(before[index].player(), after[index].player(), now_);
    }
  }
  next.run_to(now_);
  *this = std::move(next);
  return receipt;
}

Receipt Conductor::take(Order order) {
  if (order.cancels) {
    if (std::erase_if(pending_, [&](const Pending& each) { return each.id == order.cancels; }) ==
        0) {
      throw Error(
          fmt::format("command {} is not waiting; it may have landed already", *order.cancels));
    }
    return {*order.cancels, now_};
  }
  order.not_before = std::max(order.not_before, now_ + rate_.frames(order.delay));
  const Frame limit = now_ + rate_.frames(kLongestWait);
  if (order.not_before > limit) {
    throw Error("a command can wait for at most 10 minutes");
  }
  add_players(order);
  drop_needless_boundary(order);
  for (Step& step : order.steps) {
    if (holds<action::State>(step) && !has_step<action::Load>(order, step.player)) {
      route(order, step);
    } else if (holds<action::PlayStinger>(step)) {
      aim_stinger(order, step, deck(step.player), now_);
    }
  }
  if (pending_.size() >= kMaxPending && (order.boundary || order.not_before > now_)) {
    throw Error("256 commands are already waiting to land");
  }

  next_id_ = std::max(next_id_, order.old_ids.first_free);
  const OrderId id = order.old_ids.own > 0 ? order.old_ids.own : next_id_;
  pending_.push_back({id, order});
  Conductor trial = *this;
  const Receipt receipt{id, trial.run_to(limit, id)};
  if (!receipt.frame && !trial.deck(order.timekeeper()).paused(limit)) {
    throw Error(fmt::format("player '{}' reaches no {} in the next 10 minutes", order.timekeeper(),
                            order.boundary ? boundary_text(*order.boundary) : "place to land"));
  }
  // A stinger's cues may be announced at once, so a later change of grid must not bring it forward.
  if (receipt.frame && order.boundary && has_step<action::PlayStinger>(order, order.timekeeper())) {
    const PlayerTime lands =
        trial.deck(order.timekeeper()).player().transport.time_at(*receipt.frame);
    pending_.back().order.not_before_time = std::max(order.not_before_time, lands - kSeamGrace);
  }
  next_id_ += std::max<std::size_t>(order.steps.size(), 1);
  return receipt;
}

void Conductor::route(Order& order, Step& step) {
  const auto state = std::get<action::State>(step.action);
  const auto is_transition = [&](const Pending& each) {
    return has_step<action::Transition>(each.order, step.player);
  };
  // Notice is a promise about the plan as it stands, with any transition that is already in it.
  const Nanoseconds notice = deck(step.player).route(state, now_).rule.notice;
  const bool has_notice = notice > Nanoseconds::zero() && !deck(step.player).stopped(now_);
  Frame safe =
      has_notice ? end_of_notice(play_out()[index_of(step.player)].player(), now_, notice) : now_;

  // Taking back a transition that is just beyond would bring back, with too little notice, the
  // pre-entry that it had displaced. So that one stands too.
  if (has_notice && std::ranges::any_of(pending_, is_transition)) {
    const Frame beyond = safe + longest_pre_entry(deck(step.player), now_);
    Conductor later = *this;
    later.run_to(beyond - 1);
    if (std::ranges::count_if(later.pending_, is_transition) <
        std::ranges::count_if(pending_, is_transition)) {
      safe = std::max(safe, later.deck(step.player).player().voices.back().placed_at + 1);
    }
  }

  // An earlier transition that will not have landed by then is replaced.
  Conductor then = *this;
  if (safe > now_) {
    then.run_to(safe - 1);
  }
  std::erase_if(pending_, [&](const Pending& each) {
    return is_transition(each) && std::ranges::count(then.pending_, each.id, &Pending::id) > 0;
  });
  const Deck& from = then.deck(step.player);
  step.action = from.route(state, then.now_);
  order.not_before = std::max(order.not_before, safe);
  aim_transition(order, step, from, then.now_);
}

void Conductor::advance(Frame frame) {
  run_to(std::max(frame, now_));
  for (Deck& each : decks_) {
    each.stage().forget_before(now_ - rate_.frames(kPlanReach));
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

Repertoires Conductor::repertoires() const {
  Repertoires all;
  for (const Deck& each : decks_) {
    all.emplace(each.player().name, each.repertoire());
  }
  return all;
}

void Conductor::save(v1::SavedShow& show) const {
  show.set_next_command_id(next_id_);
  for (const Deck& each : decks_) {
    if (each.repertoire().origin) {
      each.save(now_, *show.add_players());
    }
  }
  for (const auto& [id, order] : pending_) {
    if (order.said) {
      v1::SavedShow::Waiting& waiting = *show.add_waiting();
      waiting.set_id(id);
      v1::Command& command = *waiting.mutable_command() = *order.said;
      wire::resolve_paths(command);
      command.mutable_when()->clear_heard_at_ns();
      command.mutable_when()->set_delay_ns(
          nanoseconds(static_cast<double>(std::max(order.not_before, now_) - now_) / rate_.hertz)
              .count());
    }
  }
}

/// An order that would start a player cannot wait for that player's own grid.
void Conductor::drop_needless_boundary(Order& order) const {
  if (!order.boundary) {
    return;
  }
  const std::string& player = order.boundary->player;
  const bool starts_it =
      has_step<action::Play, action::Resume, action::Load, action::Restart>(order, player);
  const bool stopped = deck(player).stopped(now_);
  if ((starts_it && (stopped || deck(player).paused(now_))) ||
      (deck(player).silent(now_) && has_step<action::State, action::PlayStinger>(order, player))) {
    order.boundary.reset();
  }
}

std::size_t Conductor::index_of(const std::string& name) const {
  const auto found = std::ranges::find(
      decks_, name, [](const Deck& each) -> const auto& { return each.player().name; });
  if (found == decks_.end()) {
    throw Error(words::unknown_name("player", name, names_in(repertoires())));
  }
  return static_cast<std::size_t>(found - decks_.begin());
}

/// Done when the order is taken, not when it lands, so that a player has one place in all plans.
void Conductor::add_players(const Order& order) {
  for (const Step& step : order.steps) {
    const auto same_name = [&](const Deck& each) { return each.player().name == step.player; };
    if (holds<action::Load, action::State, action::PlayStinger>(step) &&
        std::ranges::none_of(decks_, same_name)) {
      check_player_name(step.player);
      if (decks_.size() >= kMaxPlayers) {
        throw Error("there can be at most 64 players");
      }
      decks_.emplace_back(step.player, rate_, declick_, Repertoire(decks_.front().repertoire()));
    }
  }
}

}  // namespace beatd
