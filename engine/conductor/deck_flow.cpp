#include <functional>
#include <utility>

#include "beatd/position.hpp"
#include "conductor/deck.hpp"

namespace beatd {
namespace {

bool has_post_exit(const Segment& segment, SongTime to) {
  return to == segment.exit && to < segment.length && !segment.stems.empty();
}

bool has_pre_entry(const Segment& segment, SongTime from) {
  return from == segment.entry && from > SongTime::zero();
}

}  // namespace

void Deck::select(const std::string& segment) {
  now_.segment = named(show().segments, "segment", segment);
  loop_ = now_.segment->loop;
  repeats_left_.reset();
  if (beyond_bridge_ || cursor_) {
    loop_ = loop_.value_or(Region{now_.segment->entry, kForever});
    repeats_left_ = beyond_bridge_ ? 0 : cursor_->item().times - 1;
  }
}

void Deck::begin_voice(SongTime from, Voice::Opening opening, Moment moment) {
  const Segment& segment = loaded();
  Voice voice{.segment = now_.segment,
              .occurrence = {.command = moment.id},
              .start = stage_.time_at(moment.frame),
              .from = from,
              .opening = opening,
              .placed_at = moment.frame};
  const bool at_the_top =
      from <= SongTime::zero() || (opening == Voice::Opening::transition && from == segment.entry);
  if (opening == Voice::Opening::jump && !player().voices.empty()) {
    voice.loop_index = stage_.last().loop_index;
  }
  if (at_the_top) {
    voice.events_from -= kSeamGrace;
  } else {
    voice.sound.fade_in = stage_.declick_fade(moment.frame);
  }
  stage_.append(std::move(voice));
  settle(stage_.last().start);
}

void Deck::settle(PlayerTime now) {
  Voice& voice = stage_.last();
  const Segment& segment = *voice.segment;
  const SongTime here = voice.song_time(std::max(now, voice.start));
  // A file that turned out shorter than it said may have no room for its loop.
  const bool loops =
      loop_ && repeats_left_.value_or(1) > 0 && now_.segment->end() - loop_->start >= kShortestLoop;
  SongTime to = here < segment.end() ? segment.end() : std::max(segment.length, here);
  if (loops && here < loop_->end) {
    to = std::min(to, loop_->end);
  }
  voice.end = to < kForever ? voice.player_time(to) : kNever;
  voice.events_to = to < kForever ? to - kSeamGrace : kForever;
  voice.closing = loops                                                ? Voice::Closing::loop
                  : beyond_bridge_ || (cursor_ && cursor_->has_next()) ? Voice::Closing::next
                                                                       : Voice::Closing::end;
  // Where the passes overlap, each reads its own audio. Otherwise they are joined end to end.
  const bool joined = loops && to < kForever && to - loop_->start >= kShortestLoop &&
                      !has_post_exit(segment, to) && !has_pre_entry(segment, loop_->start);
  voice.sound.loop_after = joined ? std::optional(Region{loop_->start, to}) : std::nullopt;
  voice.sound.loop = loops ? std::optional(Region{loop_->start, to}) : std::nullopt;
  rung_out_ = false;
}

void Deck::extend_to(PlayerTime time) {
  while (!player().voices.empty() && stage_.last().end < time && !stage_.last().was_cut() &&
         !rung_out_) {
    const Voice last = stage_.last();
    if (has_post_exit(*last.segment, last.to())) {
      stage_.add_post_exit(last);
    }
    if (last.closing == Voice::Closing::loop) {
      begin_next_pass(last);
    } else if (last.closing == Voice::Closing::next) {
      begin_next_segment(last);
    } else {
      rung_out_ = true;
      return;
    }
    if (has_pre_entry(*now_.segment, stage_.last().from)) {
      stage_.add_pre_entry();
    }
    settle(stage_.last().start);
  }
}

void Deck::begin_next_pass(const Voice& last) {
  if (repeats_left_) {
    --*repeats_left_;
  }
  stage_.append({.segment = now_.segment,
                 .occurrence = {last.occurrence.command, last.occurrence.pass + 1},
                 .start = last.end,
                 .from = loop_->start,
                 .events_from = loop_->start - kSeamGrace,
                 .opening = Voice::Opening::loop,
                 .placed_at = last.placed_at,
                 .loop_index = last.loop_index + 1,
                 .sound = {.fade_in = last.sound.fade_in, .loop_before = last.sound.loop_after}});
}

void Deck::begin_next_segment(const Voice& last) {
  const auto beyond = std::exchange(beyond_bridge_, std::nullopt);
  if (!beyond) {
    cursor_->advance();
  }
  select(beyond ? beyond->segment : cursor_->item().segment);
  const SongTime from = beyond ? place_to_enter(beyond->enter, beyond->beats) : loaded().entry;
  const PlayerTime start = last.end + (beyond ? SongTime::zero() : cursor_->playlist().wait);
  const SongTime declick = player().transport.rate().duration(stage_.declick());
  stage_.append(
      {.segment = now_.segment,
       .occurrence = {last.occurrence.command, last.occurrence.pass + 1},
       .start = start,
       .from = from,
       .events_from = from - kSeamGrace,
       .placed_at = last.placed_at,
       .sound = {.fade_in = from == loaded().entry ? last.sound.fade_in : Fade{start, declick}}});
}

SongTime Deck::place_to_enter(const Entrance& entrance, double beats) const {
  const Segment& segment = loaded();
  const Score& score = *segment.score;
  SongTime place = segment.entry;
  if (entrance.kind == Entrance::Kind::cue) {
    place = score.time_of(CueName{entrance.cue});
  } else if (const auto left =
                 std::ranges::find(last_left_, std::string_view(segment.name), &Left::segment);
             entrance.kind == Entrance::Kind::last_left && left != last_left_.end()) {
    place = left->place;
  } else if (entrance.kind == Entrance::Kind::same_beat && score.tempo) {
    const Region loop = loop_.value_or(Region{segment.entry, kForever});
    const double first = whole_beats_at(score, loop.start);
    const double last = whole_beats_at(score, std::min(loop.end, segment.end()));
    beats += whole_beats_at(score, segment.entry);
    beats = beats < last ? beats : first + std::fmod(beats - first, last - first);
    place = score.tempo->time_of(score.meters.quarter_of_beats(beats));
  }
  const bool inside = place >= SongTime::zero() && place < segment.end() - kSeamGrace;
  return inside && std::chrono::abs(place - segment.entry) > kSeamGrace ? segment.snap(place)
                                                                        : segment.entry;
}

void Deck::replace(const Segment& old, const std::shared_ptr<const Segment>& segment, Frame frame) {
  const auto holds = [&](const auto& map, auto segment_of) {
    const auto found = map.find(old.name.text());
    return found != map.end() && std::invoke(segment_of, found->second).get() == &old;
  };
  if (now_.show && holds(now_.show->segments, std::identity{})) {
    auto edited = std::make_shared<Show>(*now_.show);
    edited->segments[old.name.text()] = segment;
    now_.show = edited;
  } else if (now_.show && holds(now_.show->stingers, &Stinger::segment)) {
    auto edited = std::make_shared<Show>(*now_.show);
    edited->stingers[old.name.text()].segment = segment;
    now_.show = edited;
  }
  if (now_.segment.get() == &old) {
    now_.segment = segment;
  }
  for (Voice& overlay : stage_.player.overlays) {
    if (overlay.segment.get() == &old && overlay.end == kNever && segment->length < kForever) {
      overlay.end = std::max(overlay.start, overlay.player_time(segment->length));
    }
  }
  extend_to(stage_.time_at(frame) + SongTime{1});
  if (!stopped(frame) && stage_.last().segment.get() == &old) {
    stage_.last().segment = segment;
    settle(stage_.time_at(frame));
  }
}

}  // namespace beatd
