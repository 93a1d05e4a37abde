#include "media/wav_writer.hpp"

#include "input/files.hpp"

namespace beatd {

WavWriter::WavWriter(const std::filesystem::path& path, SampleRate rate, FrameCount frames)
    : path_(path),
      file_(path.c_str(), SFM_WRITE,
            (frames < 500'000'000 ? SF_FORMAT_WAV : SF_FORMAT_RF64) | SF_FORMAT_FLOAT, 2,
            rate.hertz) {
  if (file_.error() != 0) {
    throw file_error(path_, std::string("cannot write it: ") + file_.strError());
  }
  // That chunk holds the time of day, and the same render should give the same bytes.
  file_.command(SFC_SET_ADD_PEAK_CHUNK, nullptr, SF_FALSE);
}

void WavWriter::write(std::span<const float> stereo) {
  if (file_.write(stereo.data(), std::ssize(stereo)) != std::ssize(stereo)) {
    throw file_error(path_, std::string("cannot write it: ") + file_.strError());
  }
}

}  // namespace beatd
