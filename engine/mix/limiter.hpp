#pragma once

#include <span>

#include "beatd/time.hpp"

namespace beatd {

/// Keeps a loud mix within full scale. It does not look ahead, so it adds no delay: the gain drops
/// on the very frame that is too loud, holds, and then recovers to exactly 1.
class Limiter {
 public:
  /// [audio thread] A lossy file often decodes a little past full scale. Frames that are one
  /// file's own samples, as `untouched` marks them, do not set the limiter off.
  void apply(std::span<float> stereo, std::span<const bool> untouched, SampleRate rate) noexcept;

 private:
  float gain_ = 1;
  FrameCount hold_ = 0;
};

}  // namespace beatd
