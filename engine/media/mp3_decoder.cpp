// libsndfile decodes MP3 with libmpg123 too, but it stops at a guessed length, which can cut a
// song short, and lets the library write to the terminal. So the library is called directly.
#include <mpg123.h>

#include <array>
#include <fstream>
#include <vector>

#include "input/files.hpp"
#include "media/decoder.hpp"

namespace beatd {
namespace {

/// The usual encoder's 576 frames and the decoder's 529, for files that do not state theirs.
constexpr std::size_t kUsualDelay = 1105;

bool begins_like_mp3(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::array<char, 10> head{};
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(head.at(at)); };
  bool tagged = false;
  while (file.read(head.data(), head.size()) && std::string_view(head.data(), 3) == "ID3") {
    file.seekg(byte(6) << 21 | byte(7) << 14 | byte(8) << 7 | byte(9), std::ios::cur);
    tagged = true;
  }
  // A frame of layer 2 or 3, or the padding that some taggers leave. FF FE begins UTF-16 text.
  const int layer = byte(1) >> 1 & 3;
  const bool frame = byte(0) == 0xFF && byte(1) >= 0xE0 && (layer == 1 || layer == 2);
  return file && (frame || (tagged && byte(0) == 0));
}

class Mp3Decoder final : public Decoder {
 public:
  explicit Mp3Decoder(const std::filesystem::path& path) {
    mpg123_handle* handle = handle_.get();
    mpg123_param(handle, MPG123_ADD_FLAGS,
                 MPG123_QUIET | MPG123_GAPLESS | MPG123_FORCE_FLOAT | MPG123_FORCE_STEREO, 0);
    long rate = 0;
    int channels = 0;
    int encoding = 0;
    mpg123_frameinfo info{};
    if (mpg123_open(handle, path.c_str()) != MPG123_OK ||
        mpg123_getformat(handle, &rate, &channels, &encoding) != MPG123_OK ||
        mpg123_info(handle, &info) != MPG123_OK) {
      throw file_error(path, "not audio that beatd can read (it holds no whole MP3 frame)");
    }
    // Should the rate change inside the file, the library converts to the first.
    mpg123_format_none(handle);
    mpg123_format(handle, rate, channels, encoding);
    format_ = {.rate = {static_cast<int>(rate)}};

    long delay = -1;
    mpg123_getstate(handle, MPG123_ENC_DELAY, &delay, nullptr);
    if (delay >= 0) {
      format_.frames = mpg123_length(handle);
    } else if (info.layer == 3) {
      std::vector<float> skipped(2 * kUsualDelay);
      Mp3Decoder::read(skipped);
    }
  }

  [[nodiscard]] AudioFormat format() const override { return format_; }

  FrameCount read(std::span<float> stereo) override {
    std::size_t floats = 0;
    for (int result = MPG123_OK;
         floats < stereo.size() && (result == MPG123_OK || result == MPG123_NEW_FORMAT);) {
      std::size_t bytes = 0;
      const auto room = stereo.subspan(floats);
      result = mpg123_read(handle_.get(), room.data(), room.size_bytes(), &bytes);
      floats += bytes / sizeof(float);
    }
    return static_cast<FrameCount>(floats / 2);
  }

  bool seek(FrameCount /*frame*/) override { return false; }

 private:
  std::unique_ptr<mpg123_handle, void (*)(mpg123_handle*)> handle_{mpg123_new(nullptr, nullptr),
                                                                   mpg123_delete};
  AudioFormat format_;
};

}  // namespace

std::unique_ptr<Decoder> open_mp3(const std::filesystem::path& path) {
  return begins_like_mp3(path) ? std::make_unique<Mp3Decoder>(path) : nullptr;
}

}  // namespace beatd
