#pragma once

#include <filesystem>
#include <sndfile.hh>
#include <span>

#include "beatd/time.hpp"

namespace beatd {

/// Writes 32-bit float stereo. Throws Error, naming the file.
class WavWriter {
 public:
  /// Uses RF64 if `frames` would not fit in a plain WAV file.
  WavWriter(const std::filesystem::path& path, SampleRate rate, FrameCount frames);

  void write(std::span<const float> stereo);

 private:
  std::filesystem::path path_;
  SndfileHandle file_;
};

}  // namespace beatd
