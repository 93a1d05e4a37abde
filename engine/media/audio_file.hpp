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
  [[nodiscard]] std::int64_t scratch_bytes() const;
  bool read(FrameCount first, std::span<float> left, std::span<float> right) const;

  /// Waits until its length is final. Throws Error if decoding is held up.
  void finish() const;
  /// Whether a read has failed in a way that only opening the file again can mend.
  [[nodiscard]] bool is_spent() const { return spent_; }

 private:
  void decode_in_order(const std::stop_token& stop);
  bool write_scratch(std::span<const float> stereo);
  void find_end(const std::stop_token& stop);
  /// Throws Error if the disk has failed, or the file has been written over.
  FrameCount read_from(Decoder& decoder, std::span<float> stereo) const;
  FrameCount read_stereo(FrameCount first, std::span<float> stereo) const;

  std::filesystem::path path_;
  std::unique_ptr<Decoder> decoder_;
  AudioFormat format_;
  platform::File watched_;  ///< The file that the decoder has open.
  std::int64_t version_ = 0;
  platform::File scratch_;
  mutable std::atomic<bool> spent_{false};

  mutable std::mutex disk_mutex_;      ///< Held through each read and write.
  mutable FrameCount decoder_at_ = 0;  ///< When reading in place.

  mutable std::mutex mutex_;  ///< For the rest. It is never held while a disk is waited for.
  mutable std::condition_variable_any progress_;
  std::string obstacle_;  ///< Why decoding does not go on.
  std::string damage_;
  bool gave_up_ = false;
  mutable bool fault_told_ = false;
  FrameCount decoded_ = 0;
  bool finished_ = false;
  std::jthread thread_;
};

}  // namespace beatd
