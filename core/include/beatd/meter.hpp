#pragma once

#include <vector>

#include "beatd/name.hpp"
#include "beatd/time.hpp"

namespace beatd {

/// A time signature, with the way its notes are grouped into beats.
class Meter {
 public:
  /// The usual grouping: 6/8 is two beats of three, 7/8 is 2+2+3, 3/4 is three beats.
  explicit Meter(int notes = 4, int note_value = 4);
  /// `groups` holds the number of notes in each beat.
  Meter(std::vector<int> groups, int note_value);

  [[nodiscard]] int beats() const { return static_cast<int>(groups_.size()); }
  [[nodiscard]] int note_value() const { return note_value_; }
  [[nodiscard]] const std::vector<int>& groups() const { return groups_; }
  /// Quarter notes from the bar line to a beat, counted from 0; beats() gives the bar's length.
  [[nodiscard]] double beat_offset(int beat) const {
    return offsets_[static_cast<std::size_t>(beat)];
  }
  [[nodiscard]] double bar_length() const { return offsets_.back(); }
  /// The beat, from 0, that holds a place in the bar.
  [[nodiscard]] int beat_at(double offset) const;
  /// "7/8", or "3+2+2/8" for an unusual grouping.
  [[nodiscard]] std::string_view name() const { return name_; }

 private:
  std::vector<int> groups_;
  int note_value_;
  std::vector<double> offsets_;
  Name name_;
};

/// A run of bars in one meter, which lasts until the next. Its last bar may be cut short.
struct MeterSection {
  Quarters quarter;
  std::int64_t bar = 1;
  std::int64_t beat_index = 0;
  Meter meter;
};

/// A place in bars and beats. A pickup is bar 0, with negative beat indices.
struct BeatPlace {
  std::int64_t beat_index = 0;
  std::int64_t bar = 1;
  int beat_in_bar = 1;
  double phase = 0;  ///< From 0 on the beat, towards 1.
  const Meter* meter = nullptr;
};

/// Maps quarter notes to bars and beats, and back.
class MeterMap {
 public:
  MeterMap() : MeterMap(Meter{}) {}
  explicit MeterMap(Meter first);

  /// Starts a new bar in a new meter, after all earlier changes.
  void change(Quarters at, Meter meter);

  [[nodiscard]] BeatPlace place_at(Quarters quarter) const;
  [[nodiscard]] Quarters beat_start(std::int64_t beat_index) const;
  [[nodiscard]] Quarters bar_start(std::int64_t bar) const;
  /// Where a count of beats, with its fraction, falls.
  [[nodiscard]] Quarters quarter_of_beats(double beats) const;
  [[nodiscard]] const std::vector<MeterSection>& sections() const { return sections_; }

 private:
  std::vector<MeterSection> sections_;
};

}  // namespace beatd
