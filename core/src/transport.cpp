#include "beatd/transport.hpp"

#include "beatd/search.hpp"

namespace beatd {

PlayerTime Span::time_at(ExactFrame frame, SampleRate rate) const {
  if (paused) {
    return time;
  }
  const double frames = frame - first;
  const double mean_speed = speed + acceleration * frames / 2;
  return time + SongTime{std::llround(frames * rate.ticks_per_frame() * mean_speed)};
}

ExactFrame Span::frame_of(PlayerTime target, SampleRate rate) const {
  const double distance = static_cast<double>((target - time).count()) / rate.ticks_per_frame();
  const double final_speed = std::sqrt(std::max(0.0, speed * speed + 2 * acceleration * distance));
  return ExactFrame{static_cast<double>(first.index) + 2 * distance / (speed + final_speed)};
}

Transport::Transport(SampleRate rate, std::vector<Span> spans)
    : rate_(rate), spans_(std::move(spans)) {}

const Span& Transport::span_at(Frame frame) const { return *piece_at(spans_, frame, &Span::first); }

PlayerTime Transport::time_at(ExactFrame frame) const {
  const Span& span = span_at(frame.floor());
  return frame - span.first <= 0 ? span.time : span.time_at(frame, rate_);
}

std::optional<ExactFrame> Transport::frame_of(PlayerTime time) const {
  const auto span = piece_at(spans_, time, &Span::time);
  if (time < span->time) {
    // Older than the history that is kept: all that is known is that it is over.
    return Span{span->first, span->time}.frame_of(time, rate_);
  }
  if (span->paused) {
    return std::nullopt;
  }
  return span->frame_of(time, rate_);
}

Span& Transport::split_at(Frame frame) {
  Span next = span_at(frame);
  next.time = time_at(frame);
  next.speed = next.speed_at(frame);
  next.acceleration = 0;
  next.first = frame;
  std::erase_if(spans_, [&](const Span& span) { return span.first >= frame; });
  return spans_.emplace_back(next);
}

void Transport::set_paused(Frame frame, bool paused) {
  if (span_at(frame).paused == paused) {
    return;
  }
  const double target_speed = spans_.back().speed;
  Span& span = split_at(frame);
  span.speed = target_speed;
  span.paused = paused;
  span.resumed_at = frame;
  span.resumed_from = span.time;
}

void Transport::set_speed(Frame frame, double speed, FrameCount ramp) {
  Span& span = split_at(frame);
  if (ramp > 0 && !span.paused) {
    span.acceleration = (speed - span.speed) / static_cast<double>(ramp);
    split_at(frame + ramp).speed = speed;
  } else {
    span.speed = speed;
  }
}

void Transport::forget_before(Frame frame) { beatd::forget_before(spans_, frame, &Span::first); }

}  // namespace beatd
