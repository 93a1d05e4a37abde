#include "beatd/clock_map.hpp"

#include "beatd/search.hpp"

namespace beatd {

ClockMap ClockMap::ideal(SampleRate rate) {
  return {.lines = {{.first = {}, .heard_at = {}, .ns_per_frame = 1e9 / rate.hertz}}};
}

DaemonTime ClockMap::time_of(ExactFrame frame) const {
  return piece_at(lines, frame.floor(), &ClockLine::first)->time_of(frame);
}

ExactFrame ClockMap::frame_at(DaemonTime time) const {
  // From the newest line back: where a drop in latency makes two overlap, the newer is right.
  std::size_t at = lines.size() - 1;
  while (at > 0 && lines[at].heard_at > time) {
    --at;
  }
  const ClockLine& line = lines[at];
  double frame = static_cast<double>(line.first.index) +
                 static_cast<double>((time - line.heard_at).count()) / line.ns_per_frame;
  if (at + 1 < lines.size()) {
    frame = std::min(frame, static_cast<double>(lines[at + 1].first.index));
  }
  return ExactFrame{frame};
}

}  // namespace beatd
