#pragma once

#include <memory>
#include <span>

#include "beatd/feature.hpp"

namespace beatd {

/// Works out some related features. It is given a song in order, in pieces of any size.
class Measure {
 public:
  virtual ~Measure() = default;

  virtual void push(std::span<const float> stereo) = 0;
  virtual std::vector<Feature> finish() = 0;
};

std::unique_ptr<Measure> measure_loudness(SampleRate rate);
/// Envelope, bands, timbre and onsets.
std::unique_ptr<Measure> measure_spectrum(SampleRate rate);
/// Pitch and notes.
std::unique_ptr<Measure> measure_melody(SampleRate rate);
/// Chroma, chords and key.
std::unique_ptr<Measure> measure_harmony(SampleRate rate);

}  // namespace beatd
