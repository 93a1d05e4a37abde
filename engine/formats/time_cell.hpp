#pragma once

#include <optional>
#include <string>
#include <variant>

#include "beatd/score.hpp"

/// Times as tools write them in tables. The parsers throw Error.
namespace beatd {

/// A place as a DAW counts it: 6/8 has six notes, where it has two beats. Both count from 1.
struct BarNote {
  std::int64_t bar = 1;
  double note = 1;
  double quarters_after = 0;
};

/// From 0 at the first downbeat.
struct BeatCount {
  double beats = 0;
};

using MarkPlace = std::variant<SongTime, BarBeat, BarNote, BeatCount, Quarters>;

/// Of a place in bars, beats or quarters.
Quarters quarter_of_mark(const MeterMap& meters, const MarkPlace& place);

struct FrameRate {
  int nominal = 25;   ///< The frames that are counted in a second.
  bool slow = false;  ///< It runs at 1000/1001 of that.
  bool drop = false;

  [[nodiscard]] double per_second() const { return nominal * (slow ? 1000.0 / 1001 : 1); }
};

/// `25`, `29.97`, `29.97df`, `59.94 fps drop`, `30 Non-Drop Frame`.
FrameRate parse_frame_rate(std::string_view text);

/// What a plain number counts.
enum class TimeUnit {
  unstated,  ///< Taken as seconds.
  unclear,   ///< A heading such as "beat" or "frame", which could mean two things.
  seconds,
  milliseconds,
  minutes_and_seconds,
  short_timecode,  ///< Without the hours.
  minutes,
  samples,
  frames,
  bars,
  bar_and_beat,  ///< `5.3` or `5:3`.
  beats_from_0,
  beats_from_1
};

TimeUnit parse_time_unit(std::string_view text);

struct TimeScale {
  TimeUnit unit = TimeUnit::unstated;
  std::optional<FrameRate> fps{};
  std::optional<SampleRate> rate{};
  bool points_may_group = false;  ///< The table may come from where 1.500 is 1500.
};

/// `1:02:03:04`, with any subframes, or `1;02;03;04` for drop-frame.
bool is_timecode(std::string_view cell);

/// A plain number, timecode, `5.2.50`, `5|2|480`, `quarter 18`, or what parse_place() takes.
MarkPlace parse_time_cell(std::string_view cell, const TimeScale& scale);
/// The same, if it is not in bars or beats.
SongTime parse_clock_cell(std::string_view cell, const TimeScale& scale);
/// Whether some scale would make it a time.
bool looks_like_time(std::string_view cell);

/// `1,5`, `1.234,5` and `1 234.5` as from_chars() wants them.
std::string with_decimal_point(std::string_view cell);

}  // namespace beatd
