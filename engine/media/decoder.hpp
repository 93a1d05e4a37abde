#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>

#include "beatd/time.hpp"

namespace beatd {

/// What is left out at the start of an MP3, and other players may keep.
struct Mp3Start {
  FrameCount delay = 0;       ///< Of the encoder and the decoder.
  bool is_stated = false;     ///< By a LAME header. If not, it is the usual one.
  FrameCount info_frame = 0;  ///< The frame that holds that header, at a constant bit rate.
};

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
  std::optional<Mp3Start> mp3{};
  std::string remark{};  ///< What the user should know of how it is played.
};

/// Reads one audio file as stereo. One thread at a time.
class Decoder {
 public:
  virtual ~Decoder() = default;

  [[nodiscard]] virtual AudioFormat format() const = 0;
  /// Fills interleaved stereo, and returns the frames read: fewer only at the end.
  virtual FrameCount read(std::span<float> stereo) = 0;
  virtual bool seek(FrameCount /*frame*/) { return false; }
  /// What damage it has met, in words.
  [[nodiscard]] virtual std::string damage() const { return {}; }
};

/// Tells the format by content. Throws Error, naming the file.
std::unique_ptr<Decoder> open_decoder(const std::filesystem::path& path);

/// Whether a file begins like audio or video. Throws Error if it cannot be read.
bool begins_like_media(const std::filesystem::path& path);

}  // namespace beatd
