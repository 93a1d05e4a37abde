#include <sndfile.h>

#include <cerrno>
#include <cfloat>
#include <fstream>
#include <utility>

#include "beatd/words/text.hpp"
#include "input/files.hpp"
#include "media/decoders.hpp"
#include "media/downmix.hpp"

namespace beatd {
namespace {

/// A part of a file, which libsndfile takes for a whole one.
class FilePart {
 public:
  FilePart(const std::filesystem::path& path, ByteRange range)
      : file_(path, std::ios::binary), range_(range) {}

  SNDFILE* open(SF_INFO& info) {
    SF_VIRTUAL_IO calls{.get_filelen = [](void* self) { return of(self).size(); },
                        .seek = seek,
                        .read = read,
                        .write = nullptr,
                        .tell = [](void* self) { return of(self).at_; }};
    at_ = 0;
    return sf_open_virtual(&calls, SFM_READ, &info, this);
  }

 private:
  static FilePart& of(void* self) { return *static_cast<FilePart*>(self); }
  [[nodiscard]] sf_count_t size() const { return range_.end - range_.start; }

  static sf_count_t seek(sf_count_t offset, int from, void* self) {
    FilePart& part = of(self);
    const sf_count_t origin = from == SEEK_END ? part.size() : from == SEEK_CUR ? part.at_ : 0;
    return part.at_ = std::clamp<sf_count_t>(origin + offset, 0, part.size());
  }

  static sf_count_t read(void* bytes, sf_count_t count, void* self) {
    FilePart& part = of(self);
    part.file_.clear();
    part.file_.seekg(part.range_.start + part.at_)
        .read(static_cast<char*>(bytes), std::min(count, part.size() - part.at_));
    part.at_ += part.file_.gcount();
    return part.file_.gcount();
  }

  std::ifstream file_;
  ByteRange range_;
  sf_count_t at_ = 0;
};

/// A program that writes to a pipe cannot go back to fill in the size, and leaves a huge one.
bool is_placeholder(double bytes) {
  return (bytes >= 0x7F00'0000 && bytes <= 0x8000'1000) || bytes >= 0xFFFF'0000;
}

class SndfileDecoder final : public Decoder {
 public:
  SndfileDecoder(std::filesystem::path path, std::optional<ByteRange> range)
      : path_(std::move(path)) {
    if (range) {
      part_.emplace(path_, *range);
    }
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
      for (std::size_t frame = 0; std::cmp_less(frame, frames); ++frame) {
        stereo[2 * frame] = raw_[frame << right];
        stereo[2 * frame + 1] = raw_[(frame << right) + right];
      }
      return frames;
    }
    const float* sample = raw_.data();
    for (std::size_t frame = 0; std::cmp_less(frame, frames); ++frame) {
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
    file_.reset(part_ ? part_->open(info_) : sf_open(path_.c_str(), SFM_READ, &info_));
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
    const auto holds = [&](const char* words) { return log.contains(words); };
    if ((info_.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_RF64) {
      return holds("does not match value from 'ds64'") && !holds("chunk of 0.");
    }
    return holds("lacks an end-of-stream bit") ||
           std::ranges::any_of(words::split(log, '\n'), [](std::string_view line) {
             const auto end = line.find("(should be");
             return (line.starts_with("data : ") || line.starts_with(" SSND : ")) &&
                    end != std::string::npos &&
                    !is_placeholder(words::to_number(line.substr(7, end - 7)).value_or(0));
           });
  }

  std::filesystem::path path_;
  std::optional<FilePart> part_;
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file_{nullptr, sf_close};
  AudioFormat format_;
  std::vector<std::array<float, 2>> weights_;
  std::vector<float> raw_;
};

}  // namespace

std::unique_ptr<Decoder> open_sndfile(const std::filesystem::path& path,
                                      std::optional<ByteRange> range) {
  return std::make_unique<SndfileDecoder>(path, range);
}

}  // namespace beatd
