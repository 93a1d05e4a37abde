#pragma once

#include "input/files.hpp"
#include "media/wav_writer.hpp"

namespace beatd::cli {

/// The file of `render --out`. It is written beside its place and moved there at the end, so it
/// never replaces a file that the render reads, and one that fails leaves the old file whole.
class RenderedFile {
 public:
  /// Make it before any input is read. Throws Error if something else than a WAV file is there.
  explicit RenderedFile(const std::filesystem::path& path);
  ~RenderedFile();
  RenderedFile(const RenderedFile&) = delete;
  RenderedFile& operator=(const RenderedFile&) = delete;

  // These throw Error.
  void begin(SampleRate rate, FrameCount frames);
  void write(std::span<const float> stereo) { wav_.value().write(stereo); }
  void keep();

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_;  ///< The same, for a device or a pipe.
  std::optional<ReservedOutput> reserved_;
  std::optional<WavWriter> wav_;
};

}  // namespace beatd::cli
