#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>

#include "beatd/time.hpp"

namespace beatd {

/// What a file's header says.
struct AudioFormat {
  SampleRate rate;

  std::optional<FrameCount> frames{};
  /// Whether seek() lands on the very sample. If not, the file is decoded once, in order.
  bool seeks_exactly = false;
  /// The header promises more than the file holds.
  bool truncated = false;
  /// Only a seek to its end shows whether that is so, and a seek that fails can take seconds.
  bool may_end_early = false;
};

/// Reads one audio file as stereo. One thread at a time.
class Decoder {
 public:
  virtual ~Decoder() = default;

  [[nodiscard]] virtual AudioFormat format() const = 0;
  /// Fills interleaved stereo, and returns the frames read: fewer only at the end.
  virtual FrameCount read(std::span<float> stereo) = 0;
  virtual bool seek(FrameCount frame) = 0;
};

/// Tells the format by content. Throws Error, naming the file.
std::unique_ptr<Decoder> open_decoder(const std::filesystem::path& path);

/// Null if the file does not begin like an MP3.
std::unique_ptr<Decoder> open_mp3(const std::filesystem::path& path);

}  // namespace beatd
