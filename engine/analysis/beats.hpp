#pragma once

#include <optional>

#include "analysis/beat_path.hpp"
#include "formats/map_file.hpp"

namespace beatd {

/// What a person knows of a song, to settle a doubtful case.
struct BeatHints {
  std::optional<BpmRange> range{};
  std::optional<double> bpm{};
  std::optional<Meter> meter{};
  std::optional<double> tagged_bpm{};  ///< It may be rounded. A range or a tempo wins over it.
};

/// Whether audio of this length is a whole number of beats, as a loop is.
bool spans_whole_beats(double seconds, double bpm);

/// What was found in a song. With no steady beat, it has no beats.
struct FoundBeats {
  std::vector<double> seconds{};
  std::vector<int> numbers{};          ///< Of each beat in its bar, from 1.
  std::optional<double> steady_bpm{};  ///< In beats a minute, if it was made to a click.
  double confidence = 0;               ///< From 0 to 1.
  double length_seconds = 0;
  /// The tagged tempo counts from the first sample: surely in a loop, and else for want of a beat.
  bool follows_tag = false;

  [[nodiscard]] bool is_doubtful() const { return confidence < 0.6; }
  /// Empty with no beats. A hinted meter says what note a beat is.
  [[nodiscard]] std::optional<Timing> timing(const BeatHints& hints) const;
};

/// Is given a song in order, in pieces of any size.
class BeatFinder {
 public:
  explicit BeatFinder(SampleRate rate);
  BeatFinder(const BeatFinder&) = delete;
  BeatFinder& operator=(const BeatFinder&) = delete;

  void push(std::span<const float> stereo);
  FoundBeats finish(const BeatHints& hints);

 private:
  [[nodiscard]] FoundBeats find(const BeatOdds& odds, const BeatHints& hints) const;
  [[nodiscard]] FoundBeats find_near_tag(const BeatOdds& odds, BeatHints hints) const;

  SampleRate rate_;
  FrameCount frames_ = 0;
  float opening_peak_ = 0;
  Reducer reducer_;
  BandLevels bands_;
  BeatNetwork network_;
  Framer framer_;
  Framer attack_framer_;
  std::vector<float> attacks_;
  std::array<float, 3> recent_levels_{};
};

}  // namespace beatd
