#include "conductor/aim.hpp"

#include "beatd/schedule.hpp"

namespace beatd {
namespace {

void take_default_boundary(Order& order, const std::optional<Selector>& boundary,
                           const std::string& player, const Deck& deck, Frame now) {
  if (order.timed_by_user || order.boundary || !boundary || deck.silent(now)) {
    return;
  }
  const bool needs_tempo = boundary->kind != EventKind::cue && boundary->kind != EventKind::segment;
  if (!needs_tempo || deck.repertoire().segment->score->tempo) {
    order.boundary = boundary;
    order.boundary->player = player;
  }
}

/// Counted in the player's own time, so that a pause or a change of speed leaves the room intact.
void leave_room(Order& order, const Step& step, const Deck& deck, Frame from, SongTime lead_in) {
  const Transport& transport = deck.player().transport;
  if (order.boundary && order.boundary->player != step.player) {
    const Seconds real{to_seconds(lead_in) / transport.motion_at(from).speed};
    order.not_before = std::max(order.not_before, from + transport.rate().frames(real));
  } else {
    order.not_before_time = std::max(order.not_before_time, transport.time_at(from) + lead_in);
  }
}

}  // namespace

Frame end_of_notice(const Player& future, Frame now, Nanoseconds notice) {
  if (notice == Nanoseconds::zero()) {
    return now;
  }
  const Transport& transport = future.transport;
  Frame end = now + transport.rate().frames(notice) + 1;
  // A cue in a pre-entry happens only if its segment is then entered.
  for (const Scheduled& cue : player_events(future, 0, Selector::all(EventKind::cue),
                                            transport.time_at(now), transport.time_at(end))) {
    const bool pre_entry =
        cue.voice->role == Voice::Role::edge && cue.song_time < cue.voice->segment->entry;
    if (const auto entered = pre_entry ? transport.frame_of(cue.voice->end) : std::nullopt) {
      end = std::max(end, entered->ceil() + 1);
    }
  }
  return end;
}

FrameCount longest_pre_entry(const Deck& deck, Frame now) {
  SongTime longest{};
  for (const auto& [name, segment] : deck.show().segments) {
    longest = std::max(longest, segment->entry);
  }
  const Transport& transport = deck.player().transport;
  return transport.rate().frames(Seconds{to_seconds(longest) / transport.motion_at(now).speed});
}

void aim_transition(Order& order, const Step& step, const Deck& deck, Frame now) {
  const auto& transition = std::get<action::Transition>(step.action);
  const Rule& rule = transition.rule;
  if (transition.stays || deck.silent(now)) {
    return;
  }
  take_default_boundary(order, rule.leave, step.player, deck, now);
  // Otherwise it lands at once, and as much of the pre-entry as is over is left out.
  if (order.boundary || rule.notice > Nanoseconds::zero()) {
    const bool at_entry = !rule.bridge.empty() || rule.enter.kind == Entrance::Kind::entry;
    const Segment& first =
        *deck.show().segments.at(rule.bridge.empty() ? transition.segment : rule.bridge);
    if (at_entry && first.entry > SongTime::zero()) {
      leave_room(order, step, deck, order.not_before, first.entry);
    }
  }
}

void aim_stinger(Order& order, Step& step, const Deck& deck, Frame now) {
  auto& play = std::get<action::PlayStinger>(step.action);
  const Stinger& stinger = named(deck.show().stingers, "stinger", play.name);
  take_default_boundary(order, stinger.at, step.player, deck, now);
  play.synced = order.boundary.has_value();
  if (play.synced) {
    leave_room(order, step, deck, std::max(now, order.not_before), stinger.sync);
  }
}

}  // namespace beatd
