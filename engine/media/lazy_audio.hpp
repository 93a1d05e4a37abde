#pragma once

#include "media/audio_file.hpp"

namespace beatd {

/// Whether a read may report that its audio is not ready, or must wait for it.
enum class Decoding { in_background, to_the_end };

/// The recording in an audio file. Only its header is read until it is near, and it gives back its
/// decoder and scratch file when it is not. After a failure it opens the file again. [any thread
/// but the audio thread]
class LazyAudio final : public Recording {
 public:
  /// The same file, unchanged, gives the same object for as long as that is in use.
  /// Throws Error, naming the file.
  static std::shared_ptr<const LazyAudio> open(const std::filesystem::path& path,
                                               Decoding decoding);

  LazyAudio(std::filesystem::path path, std::int64_t version, Decoding decoding);

  [[nodiscard]] SampleRate rate() const override { return rate_; }
  [[nodiscard]] SongTime length() const override;
  [[nodiscard]] std::string take_fault() const override;
  [[nodiscard]] std::string path() const override { return path_; }
  [[nodiscard]] std::int64_t version() const override { return version_; }
  [[nodiscard]] std::int64_t scratch_bytes() const override;
  [[nodiscard]] bool read(FrameCount first, std::span<float> left,
                          std::span<float> right) const override;
  void wake() const override;
  void rest() const override;
  /// What the user should know of how it is played, with the file's name; or empty.
  [[nodiscard]] const std::string& remark() const { return remark_; }

 private:
  std::shared_ptr<const AudioFile> open_file() const;

  std::filesystem::path path_;
  std::int64_t version_;
  Decoding decoding_;
  std::string remark_;
  mutable std::atomic<SampleRate> rate_;

  mutable std::mutex opening_;  ///< Held while the file is opened.
  mutable std::mutex mutex_;    ///< For the rest. It is never held while a disk is waited for.
  mutable std::shared_ptr<const AudioFile> file_;
  mutable SongTime length_ = kForever;
  mutable std::string fault_;
  mutable bool failed_ = false;
};

}  // namespace beatd
