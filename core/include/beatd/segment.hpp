#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "beatd/score.hpp"

namespace beatd {

/// Stereo audio that can be read at any frame. Only the daemon has any.
class Recording {
 public:
  virtual ~Recording() = default;

  /// It changes if the file is replaced by one of another rate.
  [[nodiscard]] virtual SampleRate rate() const = 0;
  // The audio thread calls none of the rest. These return at once.
  /// Provisional until it is decoded, and kForever if there is not even a guess.
  [[nodiscard]] virtual SongTime length() const = 0;
  /// Damage that has come to light, in one line. Each is told once; otherwise empty.
  [[nodiscard]] virtual std::string take_fault() const = 0;
  /// Its file, for work that reads it from end to end; empty if it has none.
  [[nodiscard]] virtual std::string path() const { return {}; }
  /// Differs when the file has changed.
  [[nodiscard]] virtual std::int64_t version() const { return 0; }
  /// The scratch space that rest() would give back.
  [[nodiscard]] virtual std::int64_t scratch_bytes() const { return 0; }

  // These may wait for a disk, so the engine thread leaves them to its workers. The first two throw
  // Error while the audio cannot be had, and may succeed later.
  /// Fills both channels, with silence past the end.
  /// Returns false if those frames are not decoded yet.
  [[nodiscard]] virtual bool read(FrameCount first, std::span<float> left,
                                  std::span<float> right) const = 0;
  /// It will be read soon, or not for a good while.
  virtual void wake() const {}
  virtual void rest() const {}
};

/// One of the recordings that sound together in a segment.
struct Stem {
  std::string name;
  std::shared_ptr<const Recording> audio;

  bool operator==(const Stem&) const = default;
};

/// Half-open: [start, end).
struct Region {
  SongTime start{};
  SongTime end{};

  bool operator==(const Region&) const = default;
  [[nodiscard]] SongTime length() const { return end - start; }
};

/// What a song selector shows.
struct About {
  std::string title{};
  std::string artist{};
  std::optional<SongTime> preview{};
  std::vector<std::string> difficulties{};
  std::string difficulty{};  ///< The one that was read.
};

/// A piece of music that a player can play. Without stems it is a silent clock.
struct Segment {
  Name name;
  std::shared_ptr<const Score> score;
  SongTime length = kForever;
  std::vector<Stem> stems{};
  /// What lies before the entry and after the exit overlaps the music on either side.
  SongTime entry{};
  SongTime exit = kForever;
  std::optional<Region> loop{};  ///< Its end is kForever for "to the exit".
  /// What its files give as the loop, for when one is asked for without a region.
  std::optional<Region> marked_loop{};
  /// Set for a song of a playlist that has no tempo, and will be listened to when it is near.
  struct Hints {
    std::optional<Meter> meter;
  };
  std::optional<Hints> awaits_beats{};
  std::optional<double> tagged_bpm{};  ///< Set if a tag is all that gives its tempo.
  About about{};

  [[nodiscard]] SongTime end() const { return std::min(exit, length); }

  /// Moves a time back onto a sample, so that playing from it needs no resampling.
  [[nodiscard]] SongTime snap(SongTime time) const {
    return stems.empty() || time >= kForever ? time : stems.front().audio->rate().snap_down(time);
  }
};

}  // namespace beatd
