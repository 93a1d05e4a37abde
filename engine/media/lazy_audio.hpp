#pragma once

#include <future>

#include "media/audio_file.hpp"

namespace beatd {

/// Whether a read may report that its audio is not ready, or must wait for it.
enum class Decoding { in_background, to_the_end };

/// A file of a show or playlist. Only its header is read until it is near, and it gives back its
/// decoder and scratch file when it is not. [any thread but the audio thread]
class LazyAudio final : public Recording {
 public:
  /// The same file, unchanged, gives the same object for as long as that is in use.
  /// Throws Error, naming the file.
  static std::shared_ptr<const LazyAudio> open(const std::filesystem::path& path,
                                               Decoding decoding);
  static bool in_use(const std::filesystem::path& path);

  LazyAudio(std::filesystem::path path, Decoding decoding);

  [[nodiscard]] SampleRate rate() const override { return rate_; }
  [[nodiscard]] SongTime length() const override;
  [[nodiscard]] std::string take_fault() const override;
  [[nodiscard]] std::string path() const override { return path_; }
  [[nodiscard]] bool read(FrameCount first, std::span<float> left,
                          std::span<float> right) const override;
  void wake() const override;
  void rest() const override;

 private:
  /// Null while it is being opened, or if that failed. The lock is held.
  const AudioFile* file(bool wait) const;

  std::filesystem::path path_;
  Decoding decoding_;
  SampleRate rate_;
  bool opens_at_once_ = false;

  mutable std::mutex mutex_;
  mutable std::future<std::unique_ptr<AudioFile>> opening_;
  mutable std::unique_ptr<AudioFile> file_;
  mutable SongTime length_ = kForever;
  mutable std::string fault_;
  mutable bool failed_ = false;
};

}  // namespace beatd
