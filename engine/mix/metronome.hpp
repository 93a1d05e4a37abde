#pragma once

#include <span>
#include <vector>

#include "beatd/plan.hpp"

namespace beatd {

/// Clicks on the beats of a stretch of a plan, higher on downbeats. Each starts at its peak, on
/// the beat's own frame.
class Metronome {
 public:
  Metronome() = default;
  Metronome(const Plan& plan, Frame first, Frame end);

  /// [audio thread]
  void add_to(Frame first, std::span<float> stereo, std::span<bool> untouched) const noexcept;

 private:
  struct Click {
    Frame frame;
    bool downbeat;
  };

  SampleRate rate_;
  std::vector<Click> clicks_;
};

}  // namespace beatd
