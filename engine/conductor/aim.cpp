#include "conductor/aim.hpp"

#include <fmt/core.h>

namespace beatd {
namespace {

/// An order that would start a player cannot wait for that player's own grid.
void drop_needless_boundary(Order& order, const Performance& performance) {
  if (!order.boundary) {
    return;
  }
  const Frame now = performance.now();
  const Arrangement& arrangement = performance.players.at(order.timekeeper()).arrangement;
  if (order.any_step(order.timekeeper(), [&](const Policy& policy) {
        return policy.starts == Policy::Starts::if_silent
                   ? arrangement.silent(now)
                   : policy.starts != Policy::Starts::never &&
                         (arrangement.stopped(now) || arrangement.paused(now));
      })) {
    order.boundary.reset();
  }
}

void take_default_boundary(Order& order, const std::optional<Selector>& boundary,
                           const PlayerModel& player, Frame now) {
  if (order.timed_by_user || order.boundary || !boundary || player.arrangement.silent(now)) {
    return;
  }
  const bool needs_tempo = boundary->kind != EventKind::cue && boundary->kind != EventKind::segment;
  if (!needs_tempo || player.segment().score->tempo) {
    order.boundary = boundary;
    order.boundary->player = player.name();
  }
}

/// Counted in the player's own time, so that a pause or a change of speed leaves the room intact.
void leave_room_until(PlayerTime time, Order& order, const PlayerModel& player, Frame now) {
  if (order.timekeeper() == player.name()) {
    order.not_before_time = std::max(order.not_before_time, time);
  } else {
    const Transport& transport = player.transport();
    const Seconds real{to_seconds(time - transport.time_at(now)) / transport.motion_at(now).speed};
    order.not_before = std::max(order.not_before, now + transport.rate().frames(real));
  }
}

/// The first time at which a transition may land, if it is to cancel no cue that a lead of `notice`
/// has announced. Notice is music, so a pause or slow motion does not use it up. At a higher speed
/// such a lead reaches further, and so does the notice.
PlayerTime end_of_notice(const Player& future, Frame now, Nanoseconds notice) {
  const Transport& transport = future.transport;
  const SongTime margin = transport.rate().duration(1);
  const auto reach = [&](Frame from, double speed) {
    return transport.time_at(from) + song_time(to_seconds(notice) * speed);
  };
  PlayerTime end =
      std::max(reach(now, 1), transport.time_at(now + transport.rate().frames(notice)));
  const auto& motions = transport.motions();
  for (std::size_t at = 0; at < motions.size() && motions[at].first <= now; ++at) {
    const Frame last = at + 1 < motions.size() ? std::min(motions[at + 1].first, now) : now;
    end = std::max(end, reach(last, motions[at].speed_at(last)));
  }
  end += margin;
  // A cue in a pre-entry happens only if its segment is then entered.
  const PlayerTime announced_to = end;
  for (const Voice& voice : future.overlays) {
    if (voice.role == Voice::Role::pre_entry && voice.start < announced_to &&
        voice.end + margin > end &&
        !voice.cues()
             .starting(voice.song_time(transport.time_at(now)),
                       std::min(voice.events_to, voice.song_time(announced_to)))
             .empty()) {
      end = voice.end + margin;
    }
  }
  return end;
}

/// Runs on, through any pause, until a player is about to reach a time.
void run_until(PlayerTime time, const std::string& name, Performance& performance) {
  // Each turn may land an order that pauses it or slows it down.
  while (performance.players.find(name) != nullptr) {
    Transport& transport = performance.players.at(name).transport();
    transport.set_paused(performance.now(), false);
    const Frame frame = transport.frame_of(time).value().floor() - 1;
    if (frame <= performance.now()) {
      break;
    }
    performance.run_to(frame);
  }
}

SongTime longest_pre_entry(const Show& show) {
  SongTime longest{};
  for (const auto& [name, segment] : show.segments) {
    longest = std::max(longest, segment->entry);
  }
  return longest;
}

bool is_state_change(const Performance::Waiting& waiting, const std::string& player) {
  return waiting.order->any_step(
      player, [](const Policy& policy) { return policy.replaces == Policy::Replaces::states; });
}

/// The performance as it will be when notice has run out. `safe` is that time, and is moved past
/// any earlier change of state that must stand.
Performance after_notice(PlayerTime& safe, const Performance& performance,
                         const PlayerModel& player) {
  const auto changes_in = [&](const Performance& each) {
    return std::ranges::count_if(each.waiting(), [&](const auto& waiting) {
      return is_state_change(waiting, player.name());
    });
  };
  Performance then = performance;
  run_until(safe, player.name(), then);
  // Taking back a change that is just beyond would bring back, with too little notice, the
  // pre-entry that it had displaced. So that one stands too.
  if (const SongTime pre_entry =
          changes_in(then) > 0 ? longest_pre_entry(player.show()) : SongTime{};
      pre_entry > SongTime::zero()) {
    Performance later = then;
    run_until(safe + pre_entry, player.name(), later);
    if (const PlayerModel* changed = later.players.find(player.name());
        changed != nullptr && changes_in(later) < changes_in(then)) {
      safe =
          std::max(safe, changed->arrangement.time_at(changed->arrangement.last().placed_at + 2));
      run_until(safe, player.name(), then);
    }
  }
  return then;
}

void aim_state(Order& order, OrderId id, const std::string& name, const StateRequest& request,
               Performance& performance, const Plan& plan) {
  const auto route_of = [&](const Performance& each) {
    const PlayerModel& player = each.players.at(name);
    static_cast<void>(player.show());
    return player.sequence.route(player.library, request, player.arrangement.in_gap(each.now()));
  };
  const PlayerModel& player = performance.players.at(name);
  const Frame now = performance.now();
  const bool at_once = order.timed_by_user && !order.boundary && !request.notice;
  const Nanoseconds notice = route_of(performance).rule.notice;
  const Player* future = plan.find(name);
  const bool has_notice = notice > Nanoseconds::zero() && !at_once &&
                          !player.arrangement.stopped(now) && future != nullptr;

  // Notice is a promise about the plan as it stands, with any change of state that is in it.
  PlayerTime safe =
      has_notice ? end_of_notice(*future, now, notice) : player.arrangement.time_at(now);
  const std::optional<Performance> later =
      has_notice ? std::optional(after_notice(safe, performance, player)) : std::nullopt;
  const Performance& then = later ? *later : performance;
  const PlayerModel& from = then.players.at(name);
  const Route route = route_of(then);
  if (route.rule.enter.kind == Entrance::Kind::cue) {
    static_cast<void>(
        from.library.segment(route.segment)->score->time_of(CueName{route.rule.enter.cue}));
  }

  if (!route.stays && !from.arrangement.silent(then.now())) {
    take_default_boundary(order, route.rule.leave, from, then.now());
    // Otherwise it lands at once, and as much of the pre-entry as is over is left out.
    const bool bridged = !route.rule.bridge.empty();
    if (const SongTime pre_entry =
            from.library.segment(bridged ? route.rule.bridge : route.segment)->entry;
        (order.boundary || has_notice) && pre_entry > SongTime::zero() &&
        (bridged || route.rule.enter.kind == Entrance::Kind::entry)) {
      leave_room_until(std::max(safe, player.arrangement.time_at(order.not_before)) + pre_entry,
                       order, player, now);
    }
  }
  if (has_notice) {
    leave_room_until(safe, order, player, now);
  }

  const std::vector<Performance::Waiting> unheard = then.waiting();
  performance.drop_if(
      [&](const Performance::Waiting& each) {
        return is_state_change(each, name) &&
               std::ranges::count(unheard, each.id, &Performance::Waiting::id) > 0;
      },
      replaced_by(id, order));
}

void aim_stinger(Order& order, action::PlayStinger& play, const PlayerModel& player, Frame now) {
  const Stinger& stinger = named(player.show().stingers, "stinger", play.name);
  take_default_boundary(order, stinger.at, player, now);
  play.synced = order.boundary.has_value();
  if (play.synced) {
    leave_room_until(player.arrangement.time_at(order.not_before) + stinger.sync, order, player,
                     now);
  }
}

}  // namespace

void aim(Order& order, OrderId id, Performance& performance, const Plan& plan) {
  drop_needless_boundary(order, performance);
  for (Step& step : order.steps) {
    // Beside a load or a restart, it is about music that is not there yet, and lands with that.
    if (performance.players.at(step.player).library.empty() ||
        order.any_step(step.player, [](const Policy& policy) {
          return policy.replaces == Policy::Replaces::music;
        })) {
      continue;
    }
    if (const auto* state = std::get_if<action::State>(&step.action)) {
      aim_state(order, id, step.player, state->request, performance, plan);
    } else if (auto* stinger = std::get_if<action::PlayStinger>(&step.action)) {
      aim_stinger(order, *stinger, performance.players.at(step.player), performance.now());
    }
  }
}

}  // namespace beatd
