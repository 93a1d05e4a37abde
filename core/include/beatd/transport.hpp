#pragma once

#include <optional>
#include <vector>

#include "beatd/time.hpp"

namespace beatd {

constexpr double kMinSpeed = 0.25;
constexpr double kMaxSpeed = 4;

/// How a player's time moves from one output frame on, until the next motion.
struct Motion {
  Frame first;
  PlayerTime time{};  ///< At `first`: the value that the motion before it ends on.
  double speed = 1;
  double acceleration = 0;  ///< Change of `speed` with each frame.
  bool paused = false;
  /// Where the last pause ended, for the fade that follows it.
  Frame resumed_at{};
  PlayerTime resumed_from{};

  [[nodiscard]] PlayerTime time_at(ExactFrame frame, SampleRate rate) const;
  [[nodiscard]] double speed_at(ExactFrame frame) const {
    return speed + acceleration * (frame - first);
  }
  /// Where a motion that is not paused reaches a time.
  [[nodiscard]] ExactFrame frame_of(PlayerTime target, SampleRate rate) const;
};

/// Maps output frames to a player's time and back. Only pauses and speed change it.
class Transport {
 public:
  explicit Transport(SampleRate rate = {}, std::vector<Motion> motions = {Motion{}});

  [[nodiscard]] const Motion& motion_at(Frame frame) const;
  [[nodiscard]] PlayerTime time_at(ExactFrame frame) const;
  /// Where the player leaves a time behind. Empty while a pause with no known end holds it.
  [[nodiscard]] std::optional<ExactFrame> frame_of(PlayerTime time) const;
  [[nodiscard]] const std::vector<Motion>& motions() const { return motions_; }
  [[nodiscard]] SampleRate rate() const { return rate_; }

  /// A pause in a ramp ends the ramp: the player resumes at the speed it was heading for.
  void set_paused(Frame frame, bool paused);
  void set_speed(Frame frame, double speed, FrameCount ramp = 0);
  void forget_before(Frame frame);

 private:
  /// Drops what was planned after `frame`, and returns a motion that goes on from there.
  Motion& split_at(Frame frame);

  SampleRate rate_;
  std::vector<Motion> motions_;
};

}  // namespace beatd
