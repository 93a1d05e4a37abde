#pragma once

#include <vector>

#include "beatd/time.hpp"

namespace beatd {

constexpr double kMinBpm = 1;
constexpr double kMaxBpm = 10'000;

/// Throws unless `bpm` is a usable tempo.
void check_bpm(double bpm);

/// A stretch of steady or ramping tempo, which lasts until the next.
struct TempoSection {
  Quarters quarter;
  double seconds = 0;
  double bpm = 120;  ///< Quarter notes a minute, at the start.
  double slope = 0;  ///< Change of `bpm` with each quarter note.
};

/// The seconds by which a section starts later than the one before would bring it.
double gap_before(const TempoSection& section, const TempoSection& before);

/// Maps quarter notes to song time and back. The first tempo reaches back through any pickup.
class TempoMap {
 public:
  /// `first_downbeat` is in seconds, and may lie before the start of the audio.
  explicit TempoMap(double bpm, double first_downbeat = 0);
  /// Throws unless the sections are valid and in order.
  explicit TempoMap(std::vector<TempoSection> sections);

  /// Adds a change, after all earlier ones. A ramp glides to it from the change before.
  void change(Quarters at, double bpm, bool ramp = false);
  void change_at_time(double seconds, double bpm, bool ramp = false);
  /// Adds a section with a time of its own. If that is late the music waits for it, and if it is
  /// early the beats that are left take no time.
  void jump(TempoSection to);
  /// Moves the whole map, so that the first downbeat is at this time.
  void start_at(double first_downbeat);

  [[nodiscard]] SongTime time_of(Quarters quarter) const;
  [[nodiscard]] Quarters quarter_at(SongTime time) const;
  [[nodiscard]] double bpm_at(Quarters quarter) const;
  [[nodiscard]] const std::vector<TempoSection>& sections() const { return sections_; }

 private:
  std::vector<TempoSection> sections_;
};

}  // namespace beatd
