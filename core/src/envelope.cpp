#include "beatd/envelope.hpp"

#include "beatd/search.hpp"

namespace beatd {

void Envelope::glide(Frame frame, float level, FrameCount length) {
  const float current = at(frame);
  std::erase_if(points_, [&](const Point& point) { return point.frame > frame; });
  points_.push_back({frame, current});
  points_.push_back({frame + length, level});
}

void Envelope::forget_before(Frame frame) { beatd::forget_before(points_, frame, &Point::frame); }

float Envelope::at(Frame frame) const {
  const auto point = piece_at(points_, frame, &Point::frame);
  const auto next = std::next(point);
  if (next == points_.end() || frame <= point->frame) {
    return point->level;
  }
  const auto part =
      static_cast<float>(frame - point->frame) / static_cast<float>(next->frame - point->frame);
  return point->level + (next->level - point->level) * part;
}

bool Envelope::steady(Frame first, Frame end) const {
  const auto point = piece_at(points_, first, &Point::frame);
  const auto next = std::next(point);
  return next == points_.end() || (next->level == point->level && next->frame >= end);
}

}  // namespace beatd
