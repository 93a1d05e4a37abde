// The daemon's own input to its beat network, for the training scripts to load.
#include <algorithm>

#include "analysis/band_levels.hpp"

/// Takes mono at kBeatSampleRate. Returns the number of frames, each of kBeatBands levels.
extern "C" std::size_t band_levels(const float* samples, std::size_t count, float* out) {
  const float* const first = out;
  beatd::BandLevels bands(beatd::kBeatSampleRate);
  beatd::Framer framer(
      beatd::kBeatSampleRate, beatd::kBeatFrameRate, bands.size(),
      [&](std::span<const float> frame) { out = std::ranges::copy(bands.of(frame), out).out; });
  framer.push({samples, count});
  framer.finish();
  return static_cast<std::size_t>(out - first) / beatd::kBeatBands;
}
