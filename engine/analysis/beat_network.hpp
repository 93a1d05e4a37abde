#pragma once

#include "analysis/band_levels.hpp"

namespace beatd {

/// For each frame, the log odds that a beat is there, and that a downbeat is.
struct BeatOdds {
  std::vector<float> beat;
  std::vector<float> downbeat;
};

/// A small convolutional network, which training/ makes. It keeps only a minute of levels.
class BeatNetwork {
 public:
  void push(const BandLevels::Levels& levels);
  BeatOdds finish();

 private:
  void run(bool to_the_end);

  std::vector<BandLevels::Levels> levels_;
  std::size_t context_ = 0;  ///< The frames at the front whose odds are known already.
  BeatOdds odds_;
};

}  // namespace beatd
