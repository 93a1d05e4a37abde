#pragma once

#include <vector>

#include "beatd/time.hpp"

namespace beatd {

/// When frames are heard, from one frame on, until the next line.
struct ClockLine {
  Frame first;
  DaemonTime heard_at;  ///< Of `first`.
  double ns_per_frame = 0;

  [[nodiscard]] DaemonTime time_of(ExactFrame frame) const {
    return heard_at + Nanoseconds{std::llround((frame - first) * ns_per_frame)};
  }
};

/// Maps output frames to the moments at which they leave the loudspeaker, and back.
struct ClockMap {
  /// Never empty. A new line starts at a dropout or a change of latency.
  std::vector<ClockLine> lines;
  /// Counts those jumps, so that a reader can tell one from ordinary refinement.
  std::uint64_t jumps = 0;

  /// A perfect device with no latency that starts at time 0.
  static ClockMap ideal(SampleRate rate);

  [[nodiscard]] DaemonTime time_of(ExactFrame frame) const;
  /// Stands still through the silence of a dropout.
  [[nodiscard]] ExactFrame frame_at(DaemonTime time) const;
};

}  // namespace beatd
