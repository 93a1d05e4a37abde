#include "conductor/deck.hpp"

#include <fmt/core.h>

#include "beatd/error.hpp"
#include "beatd/words/text.hpp"

namespace beatd {
namespace {

std::string clock_text(SongTime time) { return words::format_clock(to_seconds(time)); }

}  // namespace

void check_gain(double level) {
  if (std::isnan(level) || level < 0 || level > 16) {
    throw Error("the gain must be from 0 to 16 (+24dB); write decibels as in -6dB");
  }
}

std::optional<Region> usable_marked_loop(const Segment& segment) {
  if (!segment.marked_loop) {
    return std::nullopt;
  }
  const auto [start, end] = *segment.marked_loop;
  if ((end < kForever && end > segment.length + kSeamGrace) ||
      std::min(end, segment.end()) - start < kShortestLoop) {
    return std::nullopt;
  }
  return Region{segment.snap(start), segment.snap(end)};
}

Deck::Deck(std::string name, SampleRate rate, FrameCount declick, const Repertoire& other)
    : stage_(std::move(name), rate, declick) {
  if (other.show) {
    now_ = {other.show, {}, {}, {}, other.origin};
    update_layers({}, 0);
  }
}

void Deck::apply(const Action& action, Moment moment) {
  extend_to(moment.frame);
  std::visit([&](const auto& what) { run(what, moment); }, action);
}

void Deck::run(action::Play /*play*/, Moment moment) {
  if (!stopped(moment.frame)) {
    run(action::Resume{}, moment);
    return;
  }
  if (cursor_ && !cursor_->has_next() && !stage_.last().was_cut()) {
    cursor_ = route({.name = now_.state}, moment.frame)
                  .cursor;  // A playlist that has played out starts again.
    select(cursor_ ? cursor_->item().segment : loaded().name.text());
  }
  begin_voice(SongTime::zero(), Voice::Opening::entry, moment);
  announce("play", moment);
  stage_.player.transport.set_paused(moment.frame, false);
}

void Deck::run(action::Pause /*pause*/, Moment moment) {
  const PlayerTime now = stage_.time_at(moment.frame);
  const bool sounding =
      !stopped(moment.frame) ||
      std::ranges::any_of(player().overlays, [&](const Voice& each) { return each.end > now; });
  if (sounding && !paused(moment.frame)) {
    stage_.pause(moment.frame);
    announce("pause", moment);
  }
}

void Deck::run(action::Resume /*resume*/, Moment moment) {
  if (paused(moment.frame)) {
    announce("resume", moment);
    stage_.player.transport.set_paused(moment.frame, false);
  } else if (stopped(moment.frame)) {
    run(action::Play{}, moment);
  }
}

void Deck::run(action::Stop /*stop*/, Moment moment) {
  if (!stopped(moment.frame)) {
    announce("stop", moment);
  }
  stage_.cut(moment.frame);
  stage_.cut_overlays(moment.frame);
  stage_.player.transport.set_paused(moment.frame, false);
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
    stage_.player.transport.set_paused(moment.frame, true);
  }
  stage_.cut(moment.frame, Voice::Closing::cut);
  begin_voice(segment.snap(target), Voice::Opening::jump, moment);
  announce("seek", moment);
}

void Deck::run(const action::Loop& loop, Moment moment) {
  if (loop.on) {
    extend_to(stage_.time_at(moment.frame) + SongTime{1});
  }
  loop_ = loop_region(loop);
  repeats_left_.reset();
  if (stopped(moment.frame)) {
    return;
  }
  const PlayerTime now = stage_.time_at(moment.frame);
  if (loop_ && stage_.last().song_time(now) >= loop_->end) {
    run(action::Seek{loop_->start}, moment);
  } else {
    // At the exit itself, the pass that has just finished is the last.
    settle(stage_.last().to() == stage_.last().segment->end() && now == stage_.last().end
               ? now - SongTime{1}
               : now);
  }
}

void Deck::run(action::Speed speed, Moment moment) {
  if (std::isnan(speed.factor) || speed.factor < kMinSpeed || speed.factor > kMaxSpeed) {
    throw Error("the speed must be from 0.25 to 4");
  }
  stage_.player.transport.set_speed(moment.frame, speed.factor,
                                    player().transport.rate().frames(speed.over));
  announce("speed", moment);
}

void Deck::run(action::Gain gain, Moment moment) {
  check_gain(gain.level);
  stage_.player.gain.glide(moment.frame, static_cast<float>(gain.level),
                           glide_frames(gain.over, moment.frame));
}

FrameCount Deck::glide_frames(Nanoseconds over, Frame frame) const {
  const bool silent = stopped(frame) || stage_.last().placed_at == frame;
  const FrameCount length = player().transport.rate().frames(over);
  return silent ? length : std::max(length, stage_.declick());
}

void Deck::run(const action::Load& load, Moment moment) {
  stage_.cut(moment.frame);
  stage_.cut_overlays(moment.frame);
  stage_.player.transport.set_paused(moment.frame, load.paused);
  now_ = {load.show, load.segment, {}, {}, load.origin};
  edited_.clear();
  forget_show_so_far();
  cursor_.reset();
  beyond_bridge_.reset();
  repeats_left_.reset();
  if (load.saved) {
    restore(load, moment);
  } else if (load.show) {
    start_show(moment);
  } else {
    loop_ = loop_region(load.loop);
    begin_voice(SongTime::zero(), Voice::Opening::entry, moment);
  }
  announce(load.paused ? "load" : "play", moment);
}

const Segment& Deck::loaded() const {
  if (!now_.segment) {
    throw Error(fmt::format("player '{}' has nothing loaded", player().name));
  }
  return *now_.segment;
}

std::optional<Region> Deck::loop_region(const action::Loop& loop) const {
  const Segment& segment = loaded();
  if (!loop.on) {
    return std::nullopt;
  }
  if (const auto marked = usable_marked_loop(segment); marked && !loop.start && !loop.end) {
    return marked;
  }
  const SongTime start = loop.start ? segment.score->time_of(*loop.start) : segment.entry;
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

void Deck::announce(std::string name, Moment moment) {
  auto& notices = stage_.player.notices;
  const bool follows = !notices.empty() && notices.back().occurrence.command == moment.id;
  notices.push_back({std::move(name),
                     moment.frame,
                     {moment.id, follows ? notices.back().occurrence.pass + 1 : 0U}});
}

}  // namespace beatd
