#pragma once

#include "media/decoder.hpp"

/// The decoders that open_decoder() chooses from. Each throws Error, naming the file.
namespace beatd {

struct ByteRange {
  std::int64_t start = 0;
  std::int64_t end = 0;
};

/// `range` picks one link of a chained Ogg.
std::unique_ptr<Decoder> open_sndfile(const std::filesystem::path& path,
                                      std::optional<ByteRange> range = {});
/// Vorbis or Opus, with all its links.
std::unique_ptr<Decoder> open_ogg(const std::filesystem::path& path);
/// `head` is the start of the file, after any ID3 tags.
std::unique_ptr<Decoder> open_mp3(const std::filesystem::path& path, std::string_view head);

/// A format that only ffmpeg decodes.
struct FfmpegFormat {
  std::string_view name;
  std::string_view demuxer;  ///< As ffmpeg calls it.
};
std::unique_ptr<Decoder> open_with_ffmpeg(const std::filesystem::path& path, FfmpegFormat format,
                                          std::string_view head);

}  // namespace beatd
