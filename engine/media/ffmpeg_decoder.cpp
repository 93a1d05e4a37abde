// M4A, AAC and the sound of videos. ffmpeg is run and never linked, since most builds of it are
// GPL.
#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <fstream>
#include <utility>

#include "beatd/words/text.hpp"
#include "input/files.hpp"
#include "media/decoders.hpp"
#include "media/mp4_boxes.hpp"

namespace beatd {
namespace {

/// Of ffmpeg's own AAC encoder, for files that do not state theirs.
constexpr FrameCount kUsualAacDelay = 1024;

/// The CodecDelay element: two bytes of id, one of size, and then nanoseconds.
std::optional<SongTime> matroska_delay(std::string_view head) {
  const std::size_t at = head.find("\x56\xAA");
  const std::string_view element = head.substr(std::min(at, head.size()));
  const std::size_t size = element.size() > 2 ? static_cast<unsigned char>(element[2]) ^ 0x80U : 0;
  if (size < 1 || size > 8 || element.size() < 3 + size) {
    return std::nullopt;
  }
  std::uint64_t delay = 0;
  for (const char byte : element.substr(3, size)) {
    delay = delay << 8 | static_cast<unsigned char>(byte);
  }
  return delay < 1'000'000'000 ? std::optional(song_time(static_cast<double>(delay) / 1e9))
                               : std::nullopt;
}

class FfmpegDecoder final : public Decoder {
 public:
  FfmpegDecoder(std::filesystem::path path, FfmpegFormat kind, std::string_view head)
      : path_(std::move(path)), demuxer_(kind.demuxer) {
    if (!platform::is_on_path("ffmpeg")) {
      throw file_error(path_,
                       fmt::format("it is {}, which beatd plays through ffmpeg; install that "
                                   "(sudo apt install ffmpeg), or convert the file to WAV, "
                                   "FLAC or Ogg",
                                   kind.name));
    }
    cuts_delay_ = demuxer_ == "aac" || (demuxer_ == "matroska" && head.contains("A_AAC"));
    stated_delay_ = demuxer_ == "matroska" ? matroska_delay(head) : std::nullopt;
    if ((cuts_delay_ && !stated_delay_) || demuxer_ == "avi" || demuxer_ == "asf" ||
        demuxer_ == "flv" || demuxer_ == "ac3" || demuxer_.starts_with("mpeg")) {
      format_.remark =
          "its format does not state the encoder's delay, so times from elsewhere may be up to "
          "50ms off; M4A and MP4 are exact";
    }
    std::ifstream file(path_, std::ios::binary);
    const auto stated = demuxer_ == "mov" ? read_mp4_format(file) : std::nullopt;
    // HE-AAC may state half its rate, and a track's clock need not be its rate at all.
    knows_rate_ = stated && (stated->rate.hertz == 44'100 || stated->rate.hertz == 48'000);
    if (!knows_rate_) {
      start();
    }
    if (stated && (knows_rate_ || stated->rate == format_.rate)) {
      format_ = *stated;
    }
  }

  [[nodiscard]] AudioFormat format() const override { return format_; }
  [[nodiscard]] std::string damage() const override { return damage_; }

  FrameCount read(std::span<float> stereo) override {
    if (!program_) {
      start();
    }
    const FrameCount wanted =
        std::min(std::ssize(stereo) / 2, format_.frames.value_or(INT64_MAX) - given_);
    const FrameCount frames = read_raw(wanted);
    const std::size_t right = channels_ - 1;
    for (std::size_t frame = 0; std::cmp_less(frame, frames); ++frame) {
      stereo[2 * frame] = raw_[frame << right];
      stereo[2 * frame + 1] = raw_[(frame << right) + right];
    }
    given_ += frames;
    if (frames < std::ssize(stereo) / 2) {
      drain();
      const std::string said = complaint();
      damage_ = said.empty() ? "" : "a part of it may be missing; ffmpeg says: " + said;
    }
    return frames;
  }

 private:
  /// The demuxer is fixed, because a playlist under another name could make ffmpeg open any file or
  /// address. Sound that starts later than its picture, or has a gap, is padded.
  [[nodiscard]] std::vector<std::string> command() const {
    std::string filters = "aformat=channel_layouts=mono|stereo";
    if (demuxer_ == "mov" || demuxer_ == "matroska" || demuxer_ == "flv") {
      filters =
          "aresample=first_pts=0:min_comp=0.03:min_hard_comp=0.03:rematrix_maxval=1," + filters;
    }
    std::vector<std::string> line{"ffmpeg",
                                  "-nostdin",
                                  "-v",
                                  "error",
                                  "-protocol_whitelist",
                                  "file",
                                  "-f",
                                  std::string(demuxer_),
                                  "-i",
                                  "file:" + std::filesystem::absolute(path_).string(),
                                  "-map",
                                  "0:a:0",
                                  "-af",
                                  filters,
                                  "-rematrix_maxval",
                                  "1"};
    if (cuts_delay_) {  // Whatever this version of ffmpeg would have cut by itself.
      line.insert(line.begin() + 1, {"-flags2", "+skip_manual"});
    }
    if (knows_rate_) {
      line.insert(line.end(), {"-ar", std::to_string(format_.rate.hertz)});
    }
    line.insert(line.end(), {"-c:a", "pcm_f32le", "-map_metadata", "-1", "-f", "wav", "pipe:1"});
    return line;
  }

  void start() {
    program_ = platform::start_program(command());
    if (!program_) {
      throw file_error(path_, "ffmpeg could not be started for it");
    }
    if (!read_header()) {
      drain();
      const std::string said = complaint();
      throw file_error(path_, said.contains("matches no streams")
                                  ? "it has no sound track"
                                  : "ffmpeg cannot decode it: " + said);
    }
    if (cuts_delay_) {
      read_raw(stated_delay_ ? format_.rate.frames(*stated_delay_) : kUsualAacDelay);
    }
  }

  /// Reads the WAV that ffmpeg writes, up to its samples.
  bool read_header() {
    constexpr std::size_t kLongestHeader = 1024;
    std::string header;
    while (header.size() < 12 || header.compare(header.size() - 8, 4, "data") != 0) {
      const int byte = std::fgetc(program_->output());
      if (byte == EOF || header.size() == kLongestHeader) {
        return false;
      }
      header += static_cast<char>(byte);
    }
    const auto field = [&](std::size_t at) {
      return static_cast<unsigned char>(header.at(header.find("fmt ") + at));
    };
    channels_ = field(10);
    format_.rate = {field(12) | field(13) << 8 | field(14) << 16};
    return channels_ == 1 || channels_ == 2;
  }

  FrameCount read_raw(FrameCount frames) {
    raw_.resize(static_cast<std::size_t>(frames) * channels_);
    const std::size_t count =
        raw_.empty() ? 0 : std::fread(raw_.data(), sizeof(float), raw_.size(), program_->output());
    // One NaN would spread through the resampler and the whole mix.
    std::ranges::replace_if(raw_, [](float value) { return !(std::abs(value) <= FLT_MAX); }, 0);
    return static_cast<FrameCount>(count / channels_);
  }

  void drain() {
    while (std::fgetc(program_->output()) != EOF) {
    }
  }

  /// Its first line, without the name and address of the part that says it.
  std::string complaint() {
    const std::string said = as_utf8(program_->finish());
    std::string_view line = words::split(said, '\n').front();
    if (line.starts_with('[') && line.contains("] ")) {
      line.remove_prefix(line.find("] ") + 2);
    }
    return words::printable(line);
  }

  std::filesystem::path path_;
  std::string_view demuxer_;
  AudioFormat format_{};
  bool knows_rate_ = false;
  bool cuts_delay_ = false;  ///< Of AAC outside MP4, which ffmpeg leaves in.
  std::optional<SongTime> stated_delay_;
  std::unique_ptr<platform::PipedProgram> program_;
  std::size_t channels_ = 1;
  std::vector<float> raw_;
  FrameCount given_ = 0;
  std::string damage_;
};

}  // namespace

std::unique_ptr<Decoder> open_with_ffmpeg(const std::filesystem::path& path, FfmpegFormat format,
                                          std::string_view head) {
  return std::make_unique<FfmpegDecoder>(path, format, head);
}

}  // namespace beatd
