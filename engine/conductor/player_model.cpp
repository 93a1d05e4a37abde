#include "conductor/player_model.hpp"

#include <fmt/core.h>

#include <utility>

#include "conductor/score_edits.hpp"

namespace beatd {
namespace {

/// Passes that overlap each read their own audio. Others are joined end to end.
bool can_join(const Segment& segment, Region pass) {
  const bool has_post_exit = pass.end == segment.exit && pass.end < segment.length;
  const bool has_pre_entry = pass.start == segment.entry && pass.start > SongTime::zero();
  return pass.end < kForever && pass.length() >= kShortestLoop && !has_post_exit && !has_pre_entry;
}

/// From the entry, for entering another segment at the same beat.
double beats_into(const Segment& segment, SongTime place) {
  return whole_beats_at(*segment.score, place) - whole_beats_at(*segment.score, segment.entry);
}

}  // namespace

const Show& PlayerModel::show() const {
  return library.empty() ? throw Error(fmt::format("player '{}' has nothing loaded", name()))
                         : library.show();
}

const Segment& PlayerModel::segment() const {
  if (sequence.segment.empty()) {
    throw Error(fmt::format("player '{}' has nothing loaded", name()));
  }
  return *library.segment(sequence.segment);
}

bool PlayerModel::is_over(Frame frame) const {
  return arrangement.stopped(frame) &&
         (arrangement.player.voices.empty() || arrangement.last().was_cut() || played_out_);
}

SongTime PlayerModel::place_at(const Moment& moment) const {
  const Voice& voice = arrangement.last();
  const PlayerTime now = arrangement.time_at(moment.frame);
  return now <= voice.start ? voice.from
                            : voice.song_time(std::max(now, moment.boundary.value_or(now)));
}

FrameCount PlayerModel::glide_frames(Nanoseconds over, Frame frame) const {
  const bool unheard = (arrangement.stopped(frame) || arrangement.last().placed_at == frame) &&
                       arrangement.overlays_after(arrangement.time_at(frame)) == 0;
  return std::max(transport().rate().frames(over), unheard ? 0 : declick_);
}

void PlayerModel::begin_voice(SongTime from, Voice::Opening opening, const Moment& moment) {
  Voice voice{.segment = library.segment(segment().name.text()),
              .occurrence = {.load = loaded_by, .command = moment.id},
              .start = arrangement.time_at(moment.frame),
              .from = from,
              .opening = opening,
              .placed_at = moment.frame};
  if (opening != Voice::Opening::jump) {
    ++entries_;
  } else if (!arrangement.player.voices.empty()) {
    voice.loop_index = arrangement.last().loop_index;
  }
  if (from <= SongTime::zero() ||
      (opening == Voice::Opening::transition && from == segment().entry)) {
    voice.events_from -= kSeamGrace;
  } else {
    voice.sound.fade_in = declick_fade(transport(), moment.frame, declick_);
  }
  arrangement.append(std::move(voice));
  settle(arrangement.last().start);
}

void PlayerModel::settle(PlayerTime now) {
  Voice& voice = arrangement.last();
  const Segment& playing = *voice.segment;
  const std::optional<Region>& loop = sequence.loop;
  const SongTime here = voice.song_time(std::max(now, voice.start));
  // A file that turned out shorter than it said may have no room for its loop.
  const bool loops = loop && sequence.repeats_left.value_or(1) > 0 &&
                     segment().end() - loop->start >= kShortestLoop;
  SongTime to = here < playing.end() ? playing.end() : std::max(playing.length, here);
  if (loops && here < loop->end) {
    to = std::min(to, loop->end);
  }
  voice.end = to < kForever ? voice.player_time(to) : kNever;
  // The events that have been heard stay its own, however near its new end they are.
  const SongTime heard_to = now > voice.start ? std::min(here, voice.events_to) : voice.events_from;
  voice.events_to = to < kForever ? std::max(to - kSeamGrace, heard_to) : kForever;
  voice.closing = loops                       ? Voice::Closing::loop
                  : sequence.has_next(show()) ? Voice::Closing::next
                                              : Voice::Closing::end;
  voice.sound.loop = loops ? std::optional(Region{loop->start, to}) : std::nullopt;
  voice.sound.loop_after =
      loops && can_join(playing, *voice.sound.loop) ? voice.sound.loop : std::nullopt;
  played_out_ = false;
}

void PlayerModel::extend_to(PlayerTime time, Frame now) {
  while (!arrangement.player.voices.empty() && arrangement.last().end < time &&
         !arrangement.last().was_cut() && !played_out_) {
    const Voice& last = arrangement.last();
    const auto frame = transport().frame_of(last.end);
    if (last.closing == Voice::Closing::loop) {
      begin_next_pass();
    } else if (last.closing == Voice::Closing::next) {
      begin_next_segment(frame ? frame->nearest() : now);
    } else {
      arrangement.ring_out();
      played_out_ = true;
      if (std::exchange(announced_, PlayState::stopped) != PlayState::stopped) {
        announce({"stop", frame ? frame->ceil() : now, last.occurrence.command});
      }
    }
  }
}

void PlayerModel::begin_next_pass() {
  if (sequence.repeats_left) {
    --*sequence.repeats_left;
  }
  arrangement.ring_out();
  const Voice& last = arrangement.last();
  arrangement.append(
      {.segment = library.segment(sequence.segment),
       .occurrence = last.occurrence.next(),
       .start = last.end,
       .from = sequence.loop->start,
       .events_from = sequence.loop->start - kSeamGrace,
       .opening = Voice::Opening::loop,
       .placed_at = last.placed_at,
       .loop_index = last.loop_index + 1,
       .sound = {.fade_in = last.sound.fade_in, .loop_before = last.sound.loop_after}});
  lead_in({});
  settle(arrangement.last().start);
}

void PlayerModel::begin_next_segment(Frame frame) {
  Voice& last = arrangement.last();
  const Segment& old = *last.segment;
  const Route route =
      sequence.beyond_bridge ? Route{sequence.state} : sequence.route_onward(library);
  const SongTime fade_out = route.rule.fade_out.from(*old.score, last.to());
  // A segment that was made to loop fades out over its own start.
  if (old.loop && fade_out > SongTime::zero() && can_join(old, {old.loop->start, last.to()})) {
    last.sound.loop_after = Region{old.loop->start, last.to()};
  }
  arrangement.ring_out(fade_out);

  if (route.state != sequence.state) {
    ++sequence.transitions;
    announce({"state", frame, last.occurrence.command, {{"state", route.state}}});
  }
  sequence.leave(library, std::nullopt);
  const Entering entering = sequence.beyond_bridge
                                ? sequence.leave_bridge(library)
                                : sequence.follow(library, route, beats_into(old, last.to()), true);
  const PlayerTime start = last.end + route.wait;
  const Fade against_click{start, transport().rate().duration(declick_)};
  ++entries_;
  arrangement.append({.segment = library.segment(sequence.segment),
                      .occurrence = last.occurrence.next(),
                      .start = start,
                      .from = entering.place,
                      .events_from = entering.place - kSeamGrace,
                      .placed_at = last.placed_at,
                      .sound = {.fade_in = entering.place == segment().entry ? last.sound.fade_in
                                                                             : against_click}});
  warn(entering, frame);
  lead_in(route.rule.fade_in);
  settle(start);
}

void PlayerModel::cross(const Route& route, const Moment& moment) {
  const bool over = is_over(moment.frame);
  if (route.stays && !over) {
    if (std::exchange(sequence.state, route.state) != route.state) {
      announce({"state", moment.frame, moment.id, {{"state", route.state}}});
    }
    return;
  }

  const bool from_silence = over || arrangement.in_gap(moment.frame);
  double beats = 0;
  if (from_silence) {
    arrangement.cut(moment.frame);
  } else {
    const Segment& old = *arrangement.last().segment;
    const SongTime here = place_at(moment);
    beats = beats_into(old, here);
    sequence.leave(library, here);
    cut_voice(arrangement.last(), transport(), moment.frame, Voice::Closing::transition);
    arrangement.ring_out(route.rule.fade_out.from(*old.score, here));
  }
  ++sequence.transitions;
  const Entering entering = sequence.follow(library, route, beats, !from_silence);
  if (from_silence) {
    // There is nothing for a pre-entry to overlap, so it is simply played.
    begin_voice(entering.place == segment().entry ? SongTime::zero() : entering.place,
                Voice::Opening::entry, moment);
  } else {
    begin_voice(entering.place, Voice::Opening::transition, moment);
    lead_in(route.rule.fade_in);
  }
  announce({"state", moment.frame, moment.id, {{"state", route.state}}});
  warn(entering, moment.frame);
}

void PlayerModel::lead_in(const FadeLength& fade) {
  Voice& voice = arrangement.last();
  const SongTime pre_entry = voice.from == voice.segment->entry ? voice.from : SongTime::zero();
  if (const SongTime length = fade.from(*voice.segment->score, voice.from);
      length > SongTime::zero()) {
    voice.sound.fade_in = {voice.start - pre_entry, length + pre_entry, true};
  }
  arrangement.add_pre_entry();
}

void PlayerModel::warn(const Entering& entering, Frame frame) {
  if (!entering.warning.empty()) {
    announce({"warning",
              frame,
              arrangement.last().occurrence.command,
              {{"cause", entering.warning}},
              true});
  }
}

void PlayerModel::silence(Frame frame) {
  arrangement.cut(frame);
  arrangement.cut_overlays(frame);
  played_out_ = true;
}

void PlayerModel::take_new_cues(const Moment& moment) {
  if (arrangement.stopped(moment.frame)) {
    return;
  }
  Voice& voice = arrangement.last();
  const CueList& edited = segment().score->cues;
  if (const SongTime here = place_at(moment); here > voice.from) {
    voice.spliced_cues = cues_from_here(voice.cues(), edited, voice.from, here);
  }
  voice.segment = std::make_shared<const Segment>(with_cues(*voice.segment, edited));
}

bool PlayerModel::correct_length(const Segment& measured, SongTime length, Frame frame) {
  bool corrected = false;
  const auto resized = [&](const Segment& old) -> std::optional<Segment> {
    if (old.stems != measured.stems || old.length == length) {
      return std::nullopt;
    }
    corrected = true;
    Segment copy = old;
    copy.length = length;
    return copy;
  };
  if (const std::string& id = measured.name.text();
      !library.empty() && show().segments.contains(id)) {
    if (const auto next = resized(*library.segment(id))) {
      library.revise(*next);
    }
  }
  const PlayerTime now = arrangement.time_at(frame);
  for (Voice& overlay : arrangement.player.overlays) {
    if (const auto next = overlay.end == kNever ? resized(*overlay.segment) : std::nullopt) {
      overlay.segment = std::make_shared<const Segment>(*next);
      overlay.end = std::max({now, overlay.start, overlay.player_time(length)});
      overlay.events_to = overlay.to();
    }
  }
  if (const auto next = is_over(frame) ? std::nullopt : resized(*arrangement.last().segment)) {
    arrangement.last().segment = std::make_shared<const Segment>(*next);
    settle(now);
  }
  return corrected;
}

void PlayerModel::announce_play_state(const Moment& moment, bool new_music) {
  const PlayState state = arrangement.stopped(moment.frame)  ? PlayState::stopped
                          : arrangement.paused(moment.frame) ? PlayState::paused
                                                             : PlayState::playing;
  const PlayState before = std::exchange(announced_, state);
  if (state == before && !new_music) {
    return;
  }
  const char* if_paused = new_music ? "load" : "pause";
  const char* if_playing = before == PlayState::paused && !new_music ? "resume" : "play";
  announce({state == PlayState::stopped  ? "stop"
            : state == PlayState::paused ? if_paused
                                         : if_playing,
            moment.frame, moment.id});
}

}  // namespace beatd
