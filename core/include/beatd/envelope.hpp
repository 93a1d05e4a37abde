#pragma once

#include <vector>

#include "beatd/time.hpp"

namespace beatd {

/// A gain that moves in straight lines over output frames.
class Envelope {
 public:
  explicit Envelope(float level = 1) : points_{{Frame{}, level}} {}

  /// Replaces whatever was planned from `frame` on.
  void glide(Frame frame, float level, FrameCount length);
  void forget_before(Frame frame);

  [[nodiscard]] float at(Frame frame) const;
  /// Whether the gain is the same all through [first, end).
  [[nodiscard]] bool steady(Frame first, Frame end) const;
  [[nodiscard]] float target() const { return points_.back().level; }

 private:
  struct Point {
    Frame frame;
    float level;
  };

  std::vector<Point> points_;
};

}  // namespace beatd
