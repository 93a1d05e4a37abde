// libsndfile decodes MP3 with libmpg123 too, but it stops at a guessed length, which can cut a
// song short, and lets the library write to the terminal. So the library is called directly.
#include <fmt/core.h>
#include <mpg123.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <vector>

#include "beatd/words/text.hpp"
#include "input/files.hpp"
#include "media/decoders.hpp"

namespace beatd {
namespace {

constexpr FrameCount kDecoderDelay = 529;
/// The usual encoder's, for files that do not state theirs.
constexpr FrameCount kUsualDelay = 576;

class Mp3Decoder final : public Decoder {
 public:
  Mp3Decoder(std::filesystem::path path, std::string_view head) : path_(std::move(path)) {
    mpg123_handle* handle = handle_.get();
    mpg123_param(handle, MPG123_ADD_FLAGS,
                 MPG123_QUIET | MPG123_GAPLESS | MPG123_FORCE_FLOAT | MPG123_FORCE_STEREO, 0);
    long rate = 0;
    int channels = 0;
    int encoding = 0;
    if (mpg123_open(handle, path_.c_str()) != MPG123_OK ||
        mpg123_getformat(handle, &rate, &channels, &encoding) != MPG123_OK ||
        mpg123_info(handle, &first_) != MPG123_OK) {
      throw file_error(path_, "not audio that beatd can read (it holds no whole MP3 frame)");
    }
    mpg123_param(handle, MPG123_RESYNC_LIMIT, -1, 0);
    // Should the rate change inside the file, the library converts to the first.
    mpg123_format_none(handle);
    mpg123_format(handle, rate, channels, encoding);
    format_ = {.rate = {static_cast<int>(rate)}};
    frame_length_ = mpg123_spf(handle);

    long delay = -1;
    mpg123_getstate(handle, MPG123_ENC_DELAY, &delay, nullptr);
    if (delay >= 0) {
      format_.frames = mpg123_length(handle);
    }
    if (first_.layer == 3) {
      head.remove_prefix(std::min(head.size(), head.find('\xFF')));
      const bool has_info = head.substr(0, 42).contains("Info");
      format_.mp3 = {(delay >= 0 ? delay : kUsualDelay) + kDecoderDelay, delay >= 0,
                     has_info ? frame_length_ : 0};
      std::vector<float> skipped(delay >= 0 ? 0 : 2 * (kUsualDelay + kDecoderDelay));
      Mp3Decoder::read(skipped);
    }
  }

  [[nodiscard]] AudioFormat format() const override { return format_; }
  [[nodiscard]] std::string damage() const override { return damage_; }

  FrameCount read(std::span<float> stereo) override {
    std::span<float> room = stereo;
    while (!room.empty() && (silence_ > 0 || !decoded_.empty() || decode_frame())) {
      const std::size_t count = std::min(room.size(), silence_ > 0 ? silence_ : decoded_.size());
      if (silence_ > 0) {
        std::ranges::fill(room.first(count), 0);
        silence_ -= count;
      } else {
        std::ranges::copy(decoded_.first(count), room.begin());
        decoded_ = decoded_.subspan(count);
      }
      room = room.subspan(count);
      given_ += static_cast<FrameCount>(count / 2);
    }
    return static_cast<FrameCount>((stereo.size() - room.size()) / 2);
  }

 private:
  /// False at the end.
  bool decode_frame() {
    constexpr int kMostFailures = 1000;  // In a row.
    for (int failures = 0; failures < kMostFailures; ++failures) {
      unsigned char* samples = nullptr;
      std::size_t bytes = 0;
      const int result = mpg123_decode_frame(handle_.get(), nullptr, &samples, &bytes);
      mpg123_frameinfo frame{};
      if (result == MPG123_DONE || result == MPG123_NEED_MORE ||
          (result == MPG123_ERR && mpg123_errcode(handle_.get()) == MPG123_ERR_READER)) {
        return false;
      }
      // Bytes in a damaged part may pass for a frame by chance, but seldom for one of this kind.
      if (result == MPG123_OK && mpg123_info(handle_.get(), &frame) == MPG123_OK &&
          (mpg123_framepos(handle_.get()) == next_byte_ || next_byte_ == 0 ||
           (frame.layer == first_.layer && frame.rate == first_.rate) || is_tag_at(next_byte_))) {
        keep_time(mpg123_framepos(handle_.get()), frame.framesize);
        decoded_ = {reinterpret_cast<const float*>(samples), bytes / sizeof(float)};
        return true;
      }
    }
    return false;
  }

  /// Puts silence for the frames that were lost before this one, so that the beats stay in place.
  void keep_time(std::int64_t start, int size) {
    if (next_byte_ > 0 && start > next_byte_ && !is_tag_at(next_byte_)) {
      const FrameCount lost =
          frame_length_ * std::llround(static_cast<double>((start - next_byte_) * whole_frames_) /
                                       static_cast<double>(whole_bytes_));
      silence_ = 2 * static_cast<std::size_t>(lost);
      if (lost > 0 && damage_.empty()) {
        damage_ = fmt::format("it is damaged at {}, where {:.2f}s is silent{}",
                              words::format_clock(to_seconds(format_.rate.duration(given_))),
                              to_seconds(format_.rate.duration(lost)),
                              varies_ ? "; what follows may be early or late" : "");
      }
    }
    varies_ = varies_ || std::abs(size - first_.framesize) > 1;
    next_byte_ = start + size;
    whole_bytes_ += size;
    ++whole_frames_;
  }

  /// Files that were joined have their tags between them.
  [[nodiscard]] bool is_tag_at(std::int64_t at) const {
    std::string name(3, '\0');
    std::ifstream(path_, std::ios::binary).seekg(at).read(name.data(), 3);
    return name == "ID3" || name == "TAG" || name == "APE" || name == "LYR";
  }

  std::filesystem::path path_;
  std::unique_ptr<mpg123_handle, void (*)(mpg123_handle*)> handle_{mpg123_new(nullptr, nullptr),
                                                                   mpg123_delete};
  AudioFormat format_;
  mpg123_frameinfo first_{};
  FrameCount frame_length_ = 0;
  std::span<const float> decoded_;  ///< What is left of the last frame, in the library's buffer.
  std::size_t silence_ = 0;         ///< Samples to give before that.
  FrameCount given_ = 0;
  std::int64_t next_byte_ = 0;  ///< Where the next frame should start.
  std::int64_t whole_bytes_ = 0;
  std::int64_t whole_frames_ = 0;
  bool varies_ = false;  ///< The bit rate.
  std::string damage_;
};

}  // namespace

std::unique_ptr<Decoder> open_mp3(const std::filesystem::path& path, std::string_view head) {
  return std::make_unique<Mp3Decoder>(path, head);
}

}  // namespace beatd
