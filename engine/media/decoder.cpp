#include "media/decoder.hpp"

#include <fmt/core.h>
#include <sndfile.h>

#include <cerrno>
#include <cfloat>

#include "beatd/error.hpp"
#include "input/files.hpp"
#include "media/downmix.hpp"

namespace beatd {
namespace {

constexpr int kLowestRate = 1'000;
constexpr int kHighestRate = 768'000;

class SndfileDecoder final : public Decoder {
 public:
  explicit SndfileDecoder(std::filesystem::path path) : path_(std::move(path)) {
    open();
    const int encoding = info_.format & SF_FORMAT_SUBMASK;
    format_ = {.rate = {info_.samplerate},
               .frames = info_.frames,
               // Plain samples, in any container, and FLAC.
               .seeks_exactly = info_.seekable != 0 && encoding <= SF_FORMAT_ALAW,
               .truncated = data_is_short()};
    if (info_.frames == SF_COUNT_MAX) {
      format_.frames.reset();
      format_.seeks_exactly = false;
      format_.truncated = (info_.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_OGG;
    }
    weights_ = downmix_weights(file_.get(), info_);
    format_.may_end_early = (info_.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC;
  }

  [[nodiscard]] AudioFormat format() const override { return format_; }

  FrameCount read(std::span<float> stereo) override {
    raw_.resize(stereo.size() / 2 * weights_.size());
    const sf_count_t frames =
        std::max<sf_count_t>(0, sf_readf_float(file_.get(), raw_.data(), std::ssize(stereo) / 2));
    // One NaN would spread through the resampler and the whole mix.
    std::ranges::transform(raw_, raw_.begin(),
                           [](float value) { return std::abs(value) <= FLT_MAX ? value : 0; });
    if (weights_.size() <= 2) {
      const std::size_t right = weights_.size() - 1;
      for (std::size_t frame = 0; frame < static_cast<std::size_t>(frames); ++frame) {
        stereo[2 * frame] = raw_[frame << right];
        stereo[2 * frame + 1] = raw_[(frame << right) + right];
      }
      return frames;
    }
    const float* sample = raw_.data();
    for (std::size_t frame = 0; frame < static_cast<std::size_t>(frames); ++frame) {
      float left = 0;
      float right = 0;
      for (const auto& weight : weights_) {
        left += *sample * weight[0];
        right += *sample * weight[1];
        ++sample;
      }
      stereo[2 * frame] = left;
      stereo[2 * frame + 1] = right;
    }
    return frames;
  }

  bool seek(FrameCount frame) override {
    if (sf_seek(file_.get(), frame, SEEK_SET) == frame) {
      return true;
    }
    open();  // A FLAC decoder that has met damage stays failed.
    return false;
  }

 private:
  void open() {
    info_ = {};
    errno = 0;
    file_.reset(sf_open(path_.c_str(), SFM_READ, &info_));
    if (!file_ && errno == EIO) {
      throw file_error(path_, "its disk reports an input/output error");
    }
    if (!file_) {
      // Its own messages mislead: it calls a bad MP3 a file that does not exist.
      throw file_error(path_, "not audio that beatd can read, or its header is damaged");
    }
  }

  /// libsndfile shortens a cut WAV, AIFF or Ogg without a word, except in its log.
  [[nodiscard]] bool data_is_short() const {
    std::string log(16'384, '\0');
    sf_command(file_.get(), SFC_GET_LOG_INFO, log.data(), static_cast<int>(log.size()));
    return log.find("lacks an end-of-stream bit") != std::string::npos ||
           std::ranges::any_of(std::array{"\ndata : ", " SSND : "}, [&](const char* chunk) {
             const auto start = log.find(chunk);
             return start != std::string::npos &&
                    log.find("(should be", start) < log.find('\n', start + 1);
           });
  }

  std::filesystem::path path_;
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file_{nullptr, sf_close};
  AudioFormat format_;
  std::vector<std::array<float, 2>> weights_;
  std::vector<float> raw_;
};

}  // namespace

std::unique_ptr<Decoder> open_decoder(const std::filesystem::path& path) {
  check_readable(path);
  std::unique_ptr<Decoder> decoder = open_mp3(path);
  if (!decoder) {
    decoder = std::make_unique<SndfileDecoder>(path);
  }
  const int rate = decoder->format().rate.hertz;
  if (rate < kLowestRate || rate > kHighestRate) {
    throw file_error(path, fmt::format("its rate of {} Hz is not from 1 to 768 kHz", rate));
  }
  return decoder;
}

}  // namespace beatd
