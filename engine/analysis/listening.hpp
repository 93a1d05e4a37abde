#pragma once

#include <filesystem>
#include <functional>
#include <stop_token>

#include "analysis/beats.hpp"
#include "media/decoder.hpp"

/// Where analysis meets files. These throw Error.
namespace beatd {

using AudioPaths = std::vector<std::filesystem::path>;

/// Files that sound together, read as their sum. One at another rate than the first is left out.
class Mixdown {
 public:
  explicit Mixdown(const AudioPaths& paths);

  [[nodiscard]] SampleRate rate() const { return decoders_.front()->format().rate; }
  /// The next piece, as stereo. Empty at the end.
  std::span<const float> read();
  /// From 0 to 1; 0 if the length is not known.
  [[nodiscard]] double progress() const;

 private:
  std::vector<std::unique_ptr<Decoder>> decoders_;
  std::vector<float> part_;
  std::vector<float> sum_;
  FrameCount done_ = 0;
};

/// From the cache, or else by listening, with progress in the log if that takes long.
FoundBeats find_beats(const AudioPaths& paths, const BeatHints& hints,
                      const std::stop_token& stop = {});

/// `128 BPM in 4/4, steady, first downbeat at 0:00.350; 93% sure`, or `no steady beat`.
std::string describe(const FoundBeats& found, const BeatHints& hints);

}  // namespace beatd
