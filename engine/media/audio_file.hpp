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
class AudioFile {
 public:
  /// Returns as soon as the start can be played. Throws Error, naming the file.
  explicit AudioFile(const std::filesystem::path& path);

  // These are as in Recording.
  [[nodiscard]] SampleRate rate() const { return format_.rate; }
  [[nodiscard]] SongTime length() const;
  [[nodiscard]] std::string take_fault() const;
  bool read(FrameCount first, std::span<float> left, std::span<float> right) const;

  /// Waits until the whole file is decoded, so that its length is final.
  void finish() const;

 private:
  void decode_in_order(const std::stop_token& stop);
  void note_fault(std::string cause) const;
  FrameCount read_stereo(FrameCount first, std::span<float> stereo) const;

  std::filesystem::path path_;
  std::unique_ptr<Decoder> decoder_;
  AudioFormat format_;
  platform::File scratch_;

  mutable std::mutex disk_mutex_;      ///< Held through each read and write.
  mutable FrameCount decoder_at_ = 0;  ///< When reading in place.

  mutable std::mutex mutex_;  ///< For the rest. It is never held while a disk is waited for.
  mutable std::condition_variable progress_;
  mutable std::string fault_;
  mutable bool fault_told_ = false;
  FrameCount decoded_ = 0;
  bool finished_ = false;
  std::jthread thread_;
};

}  // namespace beatd
