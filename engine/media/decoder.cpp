#include "media/decoder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "input/files.hpp"
#include "media/decoders.hpp"

namespace beatd {
namespace {

using namespace std::string_view_literals;

constexpr int kLowestRate = 1'000;
constexpr int kHighestRate = 768'000;

/// The start of a file, after any ID3 tags.
class MediaHead {
 public:
  explicit MediaHead(const std::filesystem::path& path) {
    constexpr std::size_t kTagHeader = 10;
    std::ifstream file(path, std::ios::binary);
    for (std::streamoff at = 0;; is_tagged_ = true) {
      bytes_.resize(8192);
      file.clear();
      bytes_.resize(static_cast<std::size_t>(file.seekg(at).read(bytes_.data(), 8192).gcount()));
      if (!has(0, "ID3") || bytes_.size() < kTagHeader || byte(3) > 4) {
        break;
      }
      at += std::streamoff{kTagHeader} + (byte(6) << 21 | byte(7) << 14 | byte(8) << 7 | byte(9));
    }
  }

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

  /// A frame of layer 2 or 3, or the padding that some taggers leave. FF FE begins UTF-16 text.
  [[nodiscard]] bool is_mp3() const {
    const int layer = byte(1) >> 1 & 3;
    return (byte(0) == 0xFF && byte(1) >= 0xE0 && (layer == 1 || layer == 2)) ||
           (is_tagged_ && has(0, "\0"sv));
  }

  [[nodiscard]] bool is_ogg() const { return has(0, "OggS"); }

  [[nodiscard]] bool is_for_sndfile() const {
    return has(8, "WAVE") || (has(0, "FORM") && has(8, "AIF")) || has(0, "fLaC") ||
           has(0, "caff\0"sv) || has(0, ".snd\0"sv) || has(0, "riff.\x91") || is_tagged_;
  }

  [[nodiscard]] std::optional<FfmpegFormat> ffmpeg_format() const {
    if (has(4, "ftyp") || (byte(0) == 0 && (has(4, "moov") || has(4, "mdat") || has(4, "wide")))) {
      return {{"M4A, MP4 or QuickTime", "mov"}};
    }
    if (byte(0) == 0xFF && (byte(1) & 0xF6) == 0xF0) {
      return {{"AAC", "aac"}};
    }
    if (has(0, "RIFF") && has(8, "AVI ")) {
      return {{"AVI", "avi"}};
    }
    if (has(0, "G") && has(188, "G") && has(376, "G") && bytes_.find('\0') < 188) {
      return {{"MPEG video", "mpegts"}};
    }
    if (is_ogg() && !has(28, "\1vorbis") && !has(28, "OpusHead")) {
      return {{has(29, "FLAC") ? "FLAC in Ogg" : "Ogg video or Speex", "ogg"}};
    }
    if (has(0, "caff\0"sv) && (has(28, "aac ") || has(28, "opus"))) {
      return {{"compressed CAF", "caf"}};
    }
    constexpr std::array<std::pair<std::string_view, FfmpegFormat>, 7> kByStart{
        {{"\x1A\x45\xDF\xA3", {"Matroska or WebM", "matroska"}},
         {"\x30\x26\xB2\x75", {"WMA or WMV", "asf"}},
         {"FLV\1", {"Flash video", "flv"}},
         {"\0\0\1\xBA"sv, {"MPEG video", "mpeg"}},
         {"\x0B\x77", {"Dolby Digital", "ac3"}},
         {"MAC \x96\x0F", {"Monkey's Audio", "ape"}},
         {"wvpk", {"WavPack", "wv"}}}};
    const auto* found =
        std::ranges::find_if(kByStart, [&](const auto& each) { return has(0, each.first); });
    return found != kByStart.end() ? std::optional(found->second) : std::nullopt;
  }

 private:
  [[nodiscard]] bool has(std::size_t at, std::string_view signature) const {
    return at < bytes_.size() && bytes().substr(at).starts_with(signature);
  }
  [[nodiscard]] int byte(std::size_t at) const {
    return at < bytes_.size() ? static_cast<unsigned char>(bytes_[at]) : 0;
  }

  std::string bytes_;
  bool is_tagged_ = false;
};

}  // namespace

bool begins_like_media(const std::filesystem::path& path) {
  check_readable(path);
  const MediaHead head(path);
  return head.is_mp3() || head.is_ogg() || head.is_for_sndfile() || head.ffmpeg_format();
}

std::unique_ptr<Decoder> open_decoder(const std::filesystem::path& path) {
  check_readable(path);
  const MediaHead head(path);
  const auto foreign = head.ffmpeg_format();
  std::unique_ptr<Decoder> decoder = foreign ? open_with_ffmpeg(path, *foreign, head.bytes())
                                     : head.is_mp3() ? open_mp3(path, head.bytes())
                                     : head.is_ogg() ? open_ogg(path)
                                                     : open_sndfile(path);
  const int rate = decoder->format().rate.hertz;
  if (rate < kLowestRate || rate > kHighestRate) {
    throw file_error(path, fmt::format("its rate of {} Hz is not from 1 to 768 kHz", rate));
  }
  return decoder;
}

}  // namespace beatd
