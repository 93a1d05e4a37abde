#include "conductor/deck.hpp"

#include <fmt/core.h>

#include "beatd/error.hpp"
#include "beatd/position.hpp"
#include "beatd/search.hpp"
#include "beatd/wire/text.hpp"

namespace beatd {
namespace {

/// Each pass is a voice of its own, so this bounds the size of a plan.
constexpr SongTime kShortestLoop = std::chrono::milliseconds{50};
constexpr double kMaxGain = 16;

std::string clock_text(SongTime time) { return wire::format_clock(to_seconds(time)); }

}  // namespace

Deck::Deck(std::string name, SampleRate rate, FrameCount declick)
    : player_{.name = std::move(name), .transport = Transport{rate}}, declick_(declick) {}

void Deck::apply(const Action& action, Moment moment) {
  extend_to(moment.frame);
  std::visit([&](const auto& what) { run(what, moment); }, action);
}

bool Deck::stopped(Frame frame) const {
  return player_.voices.empty() || (player_.voices.back().end <= time_at(frame) &&
                                    player_.voices.back().closing != Voice::Closing::loop);
}

void Deck::run(action::Play /*play*/, Moment moment) { run(action::Resume{}, moment); }

void Deck::run(action::Pause /*pause*/, Moment moment) {
  if (!paused(moment.frame) && !stopped(moment.frame)) {
    leave_tail(moment.frame);
    player_.transport.set_paused(moment.frame, true);
    announce("pause", moment);
  }
}

void Deck::run(action::Resume /*resume*/, Moment moment) {
  if (stopped(moment.frame)) {
    begin_voice(SongTime::zero(), Voice::Opening::entry, moment);
    announce("play", moment);
  } else if (paused(moment.frame)) {
    announce("resume", moment);
  }
  player_.transport.set_paused(moment.frame, false);
}

void Deck::run(action::Stop /*stop*/, Moment moment) {
  if (!stopped(moment.frame)) {
    cut(moment.frame);
    player_.transport.set_paused(moment.frame, false);
    announce("stop", moment);
  }
}

void Deck::run(const action::Seek& seek, Moment moment) {
  const Segment& segment = loaded();
  const SongTime target = segment.score->time_of(seek.place);
  if (target >= segment.length) {
    throw Error(fmt::format("cannot seek to {}: the song ends at {}", clock_text(target),
                            clock_text(segment.length)));
  }
  if (target < -kSeamGrace) {
    throw Error(fmt::format("cannot seek to {}: that is before the start", clock_text(target)));
  }
  if (stopped(moment.frame)) {
    player_.transport.set_paused(moment.frame, true);
  }
  cut(moment.frame);
  begin_voice(segment.snap(target), Voice::Opening::jump, moment);
  announce("seek", moment);
}

void Deck::run(const action::Loop& loop, Moment moment) {
  loop_ = loop_region(loop);
  if (stopped(moment.frame)) {
    return;
  }
  const PlayerTime now = time_at(moment.frame);
  if (loop_ && player_.voices.back().song_time(now) >= loop_->end) {
    run(action::Seek{loop_->start}, moment);
  } else {
    settle(now);
  }
}

void Deck::run(action::Speed speed, Moment moment) {
  if (std::isnan(speed.factor) || speed.factor < kMinSpeed || speed.factor > kMaxSpeed) {
    throw Error("the speed must be from 0.25 to 4");
  }
  player_.transport.set_speed(moment.frame, speed.factor,
                              player_.transport.rate().frames(speed.over));
  announce("speed", moment);
}

void Deck::run(action::Gain gain, Moment moment) {
  if (std::isnan(gain.level) || gain.level < 0 || gain.level > kMaxGain) {
    throw Error("the gain must be from 0 to 16 (+24dB); write decibels as in -6dB");
  }
  const bool silent = stopped(moment.frame) || player_.voices.back().placed_at == moment.frame;
  const FrameCount length = player_.transport.rate().frames(gain.over);
  player_.gain.glide(moment.frame, static_cast<float>(gain.level),
                     silent ? length : std::max(length, declick_));
}

void Deck::run(const action::Load& load, Moment moment) {
  cut(moment.frame);
  segment_ = load.segment;
  loop_ = loop_region(load.loop);
  player_.transport.set_paused(moment.frame, load.paused);
  begin_voice(SongTime::zero(), Voice::Opening::entry, moment);
  announce(load.paused ? "load" : "play", moment);
}

const Segment& Deck::loaded() const {
  if (!segment_) {
    throw Error(fmt::format("player '{}' has nothing loaded", player_.name));
  }
  return *segment_;
}

std::optional<Region> Deck::loop_region(const action::Loop& loop) const {
  const Segment& segment = loaded();
  if (!loop.on) {
    return std::nullopt;
  }
  const SongTime start = loop.start ? segment.score->time_of(*loop.start) : SongTime::zero();
  const SongTime end = loop.end ? segment.score->time_of(*loop.end) : kForever;
  if (start < -kSeamGrace || (loop.end && end > segment.length + kSeamGrace)) {
    throw Error(fmt::format("the loop must lie within the song, from 0:00.000 to {}",
                            clock_text(segment.length)));
  }
  if (std::min(end, segment.length) - start < kShortestLoop) {
    throw Error("a loop must end at least 50ms after it starts");
  }
  return Region{segment.snap(start), segment.snap(end)};
}

void Deck::begin_voice(SongTime from, Voice::Opening opening, Moment moment) {
  static_cast<void>(loaded());
  Voice voice{.segment = segment_,
              .occurrence = {.command = moment.id},
              .start = time_at(moment.frame),
              .from = from,
              .opening = opening,
              .placed_at = moment.frame};
  if (opening == Voice::Opening::jump && !player_.voices.empty()) {
    voice.loop_index = player_.voices.back().loop_index;
  }
  // After a pause the fade of resuming does the job, and the start of a file needs none.
  if (from > SongTime::zero() && !paused(moment.frame)) {
    const double speed = player_.transport.span_at(moment.frame).speed_at(moment.frame);
    const double seconds = to_seconds(player_.transport.rate().duration(declick_));
    voice.sound.fade_in = {voice.start, song_time(seconds * speed)};
  }
  append(std::move(voice));
}

void Deck::append(Voice voice) {
  if (!player_.voices.empty()) {
    const Voice& last = player_.voices.back();
    voice.played_before = last.played_before + (last.end - last.start);
    voice.beats_before = elapsed_beats(last, last.to());
  }
  player_.voices.push_back(std::move(voice));
  settle(player_.voices.back().start);
}

void Deck::settle(PlayerTime now) {
  Voice& voice = player_.voices.back();
  const SongTime here = voice.song_time(now);
  const SongTime length = voice.segment->length;
  const SongTime natural = loop_ && here < loop_->end ? std::min(loop_->end, length) : length;
  const SongTime to = std::max(natural, here);
  // A file that turned out shorter than it said may have no room for its loop.
  const bool loops = loop_ && to < kForever && length - loop_->start >= kShortestLoop;

  voice.end = to < kForever ? voice.player_time(to) : kNever;
  voice.events_to = to < kForever ? to - kSeamGrace : kForever;
  voice.closing = loops ? Voice::Closing::loop : Voice::Closing::end;
  voice.sound.loop_after = loops ? std::optional(Region{loop_->start, to}) : std::nullopt;
}

void Deck::extend_to(PlayerTime time) {
  while (!player_.voices.empty() && player_.voices.back().closing == Voice::Closing::loop &&
         player_.voices.back().end <= time) {
    const Voice& last = player_.voices.back();
    append({.segment = last.segment,
            .occurrence = {last.occurrence.command, last.occurrence.pass + 1},
            .start = last.end,
            .from = last.sound.loop_after->start,
            .opening = Voice::Opening::loop,
            .placed_at = last.placed_at,
            .loop_index = last.loop_index + 1,
            .sound = {.fade_in = last.sound.fade_in, .loop_before = last.sound.loop_after}});
  }
}

void Deck::cut(Frame frame) {
  if (stopped(frame)) {
    return;
  }
  leave_tail(frame);
  Voice& voice = player_.voices.back();
  voice.end = time_at(frame);
  voice.events_to = std::min(voice.events_to, voice.to());
  voice.closing = Voice::Closing::cut;
  voice.cut_at = frame;
}

void Deck::leave_tail(Frame frame) {
  const Voice& voice = player_.voices.back();
  Span motion = player_.transport.span_at(frame);
  if (declick_ == 0 || motion.paused || motion.resumed_at == frame || voice.placed_at == frame) {
    return;
  }
  motion.speed = motion.speed_at(frame);
  motion.acceleration = 0;
  motion.time = time_at(frame);
  motion.first = frame;
  player_.tails.push_back({voice, motion});
}

void Deck::announce(std::string name, Moment moment) {
  player_.notices.push_back({std::move(name), moment.frame, {.command = moment.id}});
}

void Deck::replace(const Segment& old, const std::shared_ptr<const Segment>& segment, Frame frame) {
  if (segment_.get() != &old) {
    return;
  }
  extend_to(frame);
  segment_ = segment;
  if (!stopped(frame)) {
    player_.voices.back().segment = segment;
    settle(time_at(frame));
  }
}

void Deck::forget_before(Frame frame) {
  if (const Voice* current = player_.voice_at(frame)) {
    player_.voices.erase(player_.voices.begin(),
                         player_.voices.begin() + (current - player_.voices.data()));
  }
  player_.transport.forget_before(frame);
  player_.gain.forget_before(frame);
  std::erase_if(player_.notices, [&](const Notice& notice) { return notice.frame < frame; });
  std::erase_if(player_.tails, [&](const Tail& tail) { return tail.motion.first < frame; });
}

}  // namespace beatd
