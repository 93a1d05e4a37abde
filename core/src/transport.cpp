#include "beatd/transport.hpp"

#include "beatd/search.hpp"

namespace beatd {

PlayerTime Motion::time_at(ExactFrame frame, SampleRate rate) const {
  if (paused) {
    return time;
  }
  const double frames = frame - first;
  const double mean_speed = speed + acceleration * frames / 2;
  return time + SongTime{std::llround(frames * rate.ticks_per_frame() * mean_speed)};
}

ExactFrame Motion::frame_of(PlayerTime target, SampleRate rate) const {
  const double distance = static_cast<double>((target - time).count()) / rate.ticks_per_frame();
  const double final_speed = std::sqrt(std::max(0.0, speed * speed + 2 * acceleration * distance));
  return ExactFrame{static_cast<double>(first.index) + 2 * distance / (speed + final_speed)};
}

Transport::Transport(SampleRate rate, std::vector<Motion> motions)
    : rate_(rate), motions_(std::move(motions)) {}

const Motion& Transport::motion_at(Frame frame) const {
  return *piece_at(motions_, frame, &Motion::first);
}

PlayerTime Transport::time_at(ExactFrame frame) const {
  const Motion& motion = motion_at(frame.floor());
  return frame - motion.first <= 0 ? motion.time : motion.time_at(frame, rate_);
}

std::optional<ExactFrame> Transport::frame_of(PlayerTime time) const {
  const auto motion = piece_at(motions_, time, &Motion::time);
  if (time < motion->time) {
    // Older than the history that is kept: all that is known is that it is over.
    return Motion{motion->first, motion->time}.frame_of(time, rate_);
  }
  if (motion->paused) {
    return std::nullopt;
  }
  return motion->frame_of(time, rate_);
}

Motion& Transport::split_at(Frame frame) {
  Motion next = motion_at(frame);
  next.time = time_at(frame);
  next.speed = next.speed_at(frame);
  next.acceleration = 0;
  next.first = frame;
  std::erase_if(motions_, [&](const Motion& motion) { return motion.first >= frame; });
  return motions_.emplace_back(next);
}

void Transport::set_paused(Frame frame, bool paused) {
  if (motion_at(frame).paused == paused) {
    return;
  }
  const double target_speed = motions_.back().speed;
  Motion& motion = split_at(frame);
  motion.speed = target_speed;
  motion.paused = paused;
  motion.resumed_at = frame;
  motion.resumed_from = motion.time;
}

void Transport::set_speed(Frame frame, double speed, FrameCount ramp) {
  Motion& motion = split_at(frame);
  if (ramp > 0 && !motion.paused) {
    motion.acceleration = (speed - motion.speed) / static_cast<double>(ramp);
    split_at(frame + ramp).speed = speed;
  } else {
    motion.speed = speed;
  }
}

void Transport::forget_before(Frame frame) {
  beatd::forget_before(motions_, frame, &Motion::first);
}

}  // namespace beatd
