#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "beatd/platform.hpp"
#include "beatd/segment.hpp"
#include "media/decoder.hpp"

namespace beatd {

/// A song on disk. A format that seeks exactly is read in place. Any other is decoded once, in
/// the background, into a scratch file, so memory does not grow with its length.
/// Every method may be called from any thread but the audio thread.
class AudioFile final : public Recording {
 public:
  /// Returns as soon as the start can be played. Throws Error, naming the file.
  explicit AudioFile(const std::filesystem::path& path);

  [[nodiscard]] SampleRate rate() const override { return format_.rate; }
  [[nodiscard]] SongTime length() const override;
  [[nodiscard]] std::string take_fault() const override;
  [[nodiscard]] std::string path() const override { return path_; }
  bool read(FrameCount first, std::span<float> left, std::span<float> right) const override;

  /// Waits until the whole file is decoded, so that its length is final.
  void finish() const;

 private:
  void decode_in_order(const std::stop_token& stop);
  FrameCount read_stereo(FrameCount first, std::span<float> stereo) const;

  std::filesystem::path path_;
  std::unique_ptr<Decoder> decoder_;
  AudioFormat format_;
  platform::File scratch_;

  mutable std::mutex mutex_;
  mutable std::condition_variable progress_;
  mutable FrameCount decoder_at_ = 0;  ///< When reading in place.
  mutable std::string fault_;
  mutable bool fault_told_ = false;
  FrameCount decoded_ = 0;
  bool finished_ = false;
  std::jthread thread_;
};

}  // namespace beatd
