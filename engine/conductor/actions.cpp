#include "conductor/actions.hpp"

#include <fmt/core.h>

#include "beatd/words/topics.hpp"

namespace beatd {
namespace action {
namespace {

constexpr std::size_t kMaxOverlays = 128;

std::string clock_text(SongTime time) { return words::format_clock(to_seconds(time)); }

void apply_speed(PlayerModel& player, const Moment& moment, Nanoseconds over = {}) {
  player.transport().set_speed(moment.frame, player.controls.heard_speed(),
                               player.transport().rate().frames(over));
}

void apply_layers(PlayerModel& player, const Moment& moment, Nanoseconds over = {}) {
  player.controls.apply_layers(player.show(), player.arrangement.player, moment.frame,
                               player.glide_frames(over, moment.frame));
}

/// From the top, with the show's own state, parameters, layers and seed.
void enter_first_state(PlayerModel& player, const Moment& moment) {
  player.cross(player.sequence.route(player.library,
                                     {.name = player.show().start, .enter = Entrance{}}, false),
               moment);
}

void start_show(PlayerModel& player, const Moment& moment, double speed) {
  const double old_speed = player.controls.heard_speed();
  player.silence(moment.frame);
  player.sequence = {};
  player.controls = {.speed = speed};
  player.controls.update_parameter_speed(player.show());
  if (player.controls.heard_speed() != old_speed) {
    apply_speed(player, moment);
  }
  apply_layers(player, moment);
  enter_first_state(player, moment);
}

void go_on_from(const Bookmark& bookmark, PlayerModel& player, const Moment& moment) {
  player.silence(moment.frame);
  player.library = bookmark.library;
  player.sequence = bookmark.sequence;
  player.controls = bookmark.controls;
  apply_speed(player, moment);
  apply_layers(player, moment);
  player.arrangement.player.gain.glide(moment.frame, static_cast<float>(bookmark.gain), 0);
  if (!player.sequence.segment.empty()) {
    player.begin_voice(bookmark.place, Voice::Opening::jump, moment);
    player.arrangement.last().loop_index = bookmark.loop_index;
    player.announce({"state", moment.frame, moment.id, {{"state", player.sequence.state}}});
  } else if (!bookmark.stopped) {
    enter_first_state(player, moment);
  }
  if (bookmark.stopped) {
    player.silence(moment.frame);
  }
}

/// Gives a segment other cues, at once if it is the one that is playing.
template <class Edit>
void edit_cues(const std::string& id, PlayerModel& player, const Moment& moment, Edit edit) {
  player.extend_through(moment.frame);
  static_cast<void>(player.show());
  const Segment& segment = id.empty() ? player.segment() : *player.library.segment(id);
  const bool is_selected = segment.name.text() == player.sequence.segment;
  player.library.revise(with_cues(segment, edit(segment)), &Library::Revision::before_cues);
  if (is_selected) {
    player.take_new_cues(moment);
  }
}

void perform(Play /*play*/, PlayerModel& player, const Moment& moment) {
  Sequence& sequence = player.sequence;
  if (player.arrangement.stopped(moment.frame)) {
    // A playlist that has played out starts again.
    if (sequence.cursor && !sequence.cursor->has_next() && !player.arrangement.last().was_cut()) {
      sequence.follow(player.library,
                      sequence.route(player.library, {.name = sequence.state}, false), 0, false);
    }
    player.extend_through(moment.frame);
    player.begin_voice(SongTime::zero(), Voice::Opening::entry, moment);
    player.transport().set_paused(moment.frame, false);
    player.announce_play_state(moment, true);
  }
  player.transport().set_paused(moment.frame, false);
}

void perform(Pause /*pause*/, PlayerModel& player, const Moment& moment) {
  const Arrangement& arrangement = player.arrangement;
  if (!arrangement.stopped(moment.frame) ||
      arrangement.overlays_after(arrangement.time_at(moment.frame)) > 0) {
    player.transport().set_paused(moment.frame, true);
  }
}

void perform(Resume /*resume*/, PlayerModel& player, const Moment& moment) {
  if (player.arrangement.paused(moment.frame)) {
    player.transport().set_paused(moment.frame, false);
  } else {
    perform(Play{}, player, moment);
  }
}

void perform(Stop /*stop*/, PlayerModel& player, const Moment& moment) {
  player.silence(moment.frame);
}

void perform(RemovePlayer /*remove*/, PlayerModel& player, const Moment& moment) {
  if (player.name() == words::kDefaultPlayer) {
    throw Error("the player 'main' cannot be removed; stop it instead");
  }
  player.silence(moment.frame);
  player.announce_play_state(moment, false);
  player.announce({"removed", moment.frame, moment.id});
  player.library = {};
  player.sequence = {};
  player.arrangement.player.removed = true;
}

void perform(const Seek& seek, PlayerModel& player, const Moment& moment) {
  const Segment& segment = player.segment();
  const SongTime target = segment.score->time_of(seek.place);
  if (target >= segment.length) {
    throw Error(fmt::format("cannot seek to {}: the song ends at {}", clock_text(target),
                            clock_text(segment.length)));
  }
  if (target < -kSeamGrace) {
    throw Error(fmt::format("cannot seek to {}: that is before the start", clock_text(target)));
  }
  if (player.is_over(moment.frame)) {
    player.transport().set_paused(moment.frame, true);
  } else if (player.arrangement.in_gap(moment.frame)) {
    player.arrangement.cut(moment.frame);
  } else {
    cut_voice(player.arrangement.last(), player.transport(), moment.frame, Voice::Closing::cut);
  }
  player.begin_voice(segment.snap(target), Voice::Opening::jump, moment);
  player.announce({"seek", moment.frame, moment.id});
}

void perform(const Loop& loop, PlayerModel& player, const Moment& moment) {
  if (loop.on) {
    player.extend_through(moment.frame);
  }
  const Segment& segment = player.segment();
  Sequence& sequence = player.sequence;
  sequence.loop =
      loop.on ? std::optional(loop_between(segment, loop.start, loop.end)) : std::nullopt;
  sequence.repeats_left.reset();
  sequence.loop_by_command = true;
  if (player.arrangement.stopped(moment.frame)) {
    return;
  }
  const PlayerTime now = player.arrangement.time_at(moment.frame);
  const Voice& voice = player.arrangement.last();
  if (sequence.loop && voice.song_time(now) >= sequence.loop->end) {
    perform(Seek{sequence.loop->start}, player, moment);
  } else {
    // At the exit itself, the pass that has just finished is the last.
    player.settle(voice.to() == voice.segment->end() && now == voice.end ? now - SongTime{1} : now);
  }
}

void perform(Speed speed, PlayerModel& player, const Moment& moment) {
  if (std::isnan(speed.factor) || speed.factor < kMinSpeed || speed.factor > kMaxSpeed) {
    throw Error("the speed must be from 0.25 to 4");
  }
  player.controls.speed = speed.factor;
  apply_speed(player, moment, speed.over);
  player.announce({"speed", moment.frame, moment.id});
}

void perform(Gain gain, PlayerModel& player, const Moment& moment) {
  check_gain(gain.level);
  player.arrangement.player.gain.glide(moment.frame, static_cast<float>(gain.level),
                                       player.glide_frames(gain.over, moment.frame));
}

void perform(const Load& load, PlayerModel& player, const Moment& moment) {
  player.transport().set_paused(moment.frame, load.paused);
  player.library = Library{load.show};
  player.loaded_by = moment.id;
  if (load.bookmark) {
    go_on_from(*load.bookmark, player, moment);
  } else {
    start_show(player, moment, player.controls.speed);
  }
  player.announce_play_state(moment, true);
}

void perform(const State& state, PlayerModel& player, const Moment& moment) {
  static_cast<void>(player.show());
  const bool in_gap = player.arrangement.in_gap(moment.frame);
  player.cross(player.sequence.route(player.library, state.request, in_gap), moment);
}

void perform(Restart /*restart*/, PlayerModel& player, const Moment& moment) {
  const Sequence before = player.sequence;
  start_show(player, moment, 1);
  apply_speed(player, moment);  // It also ends a ramp.
  player.transport().set_paused(moment.frame, false);
  if (Sequence& sequence = player.sequence;
      before.loop_by_command && before.segment == sequence.segment) {
    sequence.loop = before.loop;
    sequence.repeats_left.reset();
    sequence.loop_by_command = true;
    player.settle(player.arrangement.last().start);
  }
  player.announce_play_state(moment, true);
}

void perform(const PlayStinger& play, PlayerModel& player, const Moment& moment) {
  const Stinger& stinger = named(player.show().stingers, "stinger", play.name);
  const PlayerTime now = player.arrangement.time_at(moment.frame);
  const PlayerTime exactly = moment.boundary.value_or(now);
  PlayerTime& cooled_at = player.controls.cooled_at[play.name];
  if (stinger.cooldown > SongTime::zero() && exactly + kSeamGrace < cooled_at) {
    throw Error(fmt::format("stinger '{}' is cooling down", words::printable(play.name)));
  }
  cooled_at = exactly + stinger.cooldown;
  const PlayerTime start = play.synced ? now - stinger.sync : now;
  if (player.arrangement.overlays_after(start) >= kMaxOverlays) {
    throw Error("a player can sound at most 128 stingers and fades at once");
  }
  const SongTime length = stinger.segment->length;
  player.arrangement.player.overlays.push_back(
      {.segment = stinger.segment,
       .occurrence = {.load = player.loaded_by, .command = moment.id},
       .start = start,
       .end = length == kForever ? kNever : start + length,
       .events_to = length,
       .role = Voice::Role::stinger,
       .placed_at = moment.frame});
}

void perform(const Layer& layer, PlayerModel& player, const Moment& moment) {
  named(player.show().layers, "layer", layer.name);
  check_gain(layer.level);
  player.controls.layers[layer.name] = layer.level;
  apply_layers(player, moment, layer.over);
}

void perform(const SetParameter& set, PlayerModel& player, const Moment& moment) {
  const Parameter& parameter = named(player.show().parameters, "parameter", set.name);
  if (!std::isfinite(set.value)) {
    throw Error("a parameter's value must be a finite number");
  }
  Controls& controls = player.controls;
  const double old_speed = controls.heard_speed();
  const Nanoseconds over = set.over.value_or(parameter.glide);
  controls.parameters[set.name] = set.value;
  apply_layers(player, moment, over);
  if (parameter.speed) {
    controls.update_parameter_speed(player.show());
  }
  if (controls.heard_speed() != old_speed) {
    perform(Speed{controls.speed, over}, player, moment);
  }
}

void perform(const AddCue& add, PlayerModel& player, const Moment& moment) {
  edit_cues(add.segment, player, moment, [&](const Segment& segment) {
    const SongTime time = segment.score->time_of(add.place);
    if (time < SongTime::zero() || time >= segment.length) {
      throw Error(fmt::format("that place is not within '{}'", words::printable(segment.name)));
    }
    const auto id = static_cast<std::int64_t>(moment.id * kCueIdsEach);
    return segment.score->cues.with({add.name, time, add.duration, add.payload, id});
  });
}

void perform(const RemoveCue& remove, PlayerModel& player, const Moment& moment) {
  edit_cues(remove.segment, player, moment, [&](const Segment& segment) {
    static_cast<void>(segment.score->time_of(CueName{remove.name}));
    return segment.score->cues.without(remove.name);
  });
}

void perform(Regrid regrid, PlayerModel& player, const Moment& moment) {
  player.extend_through(moment.frame);
  const Segment& old = player.segment();
  const bool stopped = player.arrangement.stopped(moment.frame);
  const bool sounding = !player.arrangement.silent(moment.frame);
  const SongTime here = sounding ? player.place_at(moment) : SongTime{};
  player.library.revise(with_grid_repaired(old, regrid.repair, regrid.seconds, here),
                        &Library::Revision::before_grid);
  if (sounding) {
    // The beats are others from here on, so they are those of a new pass. The sound goes on.
    player.arrangement.cut(moment.frame, Voice::Closing::cut);
    player.begin_voice(moment.boundary ? player.segment().snap(here) : here, Voice::Opening::jump,
                       moment);
  } else if (!stopped) {
    player.arrangement.last().segment = player.library.segment(player.sequence.segment);
  }
  player.announce({"grid", moment.frame, moment.id});
}

void perform(const GiveBeats& beats, PlayerModel& player, const Moment& moment) {
  if (!beats.is_for(player)) {
    return;
  }
  const auto with_beats = [&](const Segment& segment) {
    Segment next = with_score(segment, {beats.tempo, beats.meters, segment.score->cues});
    next.awaits_beats.reset();
    return next;
  };
  player.library.revise(with_beats(*player.library.segment(beats.heard->name.text())));
  if (!player.is_over(moment.frame)) {
    auto& playing = player.arrangement.last().segment;
    if (playing->awaits_beats && playing->stems == beats.heard->stems) {
      playing = std::make_shared<const Segment>(with_beats(*playing));
    }
  }
}

void perform(const Reload& reload, PlayerModel& player, const Moment& moment) {
  auto show = player.library.empty() ? nullptr : reload.reread.in_place_of(player.library);
  if (!show) {
    throw Error(fmt::format("player '{}' has loaded other music", player.name()));
  }
  player.extend_through(moment.frame);
  player.library = Library{std::move(show)};
  apply_layers(player, moment);
  if (player.sequence.segment.empty()) {
    return;
  }
  player.sequence.rebind(player.library);
  if (!player.arrangement.stopped(moment.frame)) {
    // The pass that is playing keeps its audio and tempo, and takes only the cues and the loop.
    player.take_new_cues(moment);
    player.settle(player.arrangement.time_at(moment.frame));
  }
}

}  // namespace

bool GiveBeats::is_for(const PlayerModel& player) const {
  const std::string& id = heard->name.text();
  return !player.library.empty() && player.show().segments.contains(id) &&
         player.library.segment(id)->awaits_beats &&
         player.library.segment(id)->stems == heard->stems;
}

}  // namespace action

void perform(const Action& action, PlayerModel& player, const Moment& moment) {
  const Arrangement& arrangement = player.arrangement;
  const PlayerTime now = arrangement.time_at(moment.frame);
  player.extend_to(now);
  player.busy_at = moment.frame;
  std::visit([&](const auto& each) { action::perform(each, player, moment); }, action);
  player.announce_play_state(moment, false);
  // A pause with nothing to hold is over.
  if (arrangement.stopped(moment.frame) && arrangement.overlays_after(now) == 0) {
    player.transport().set_paused(moment.frame, false);
  }
}

}  // namespace beatd
