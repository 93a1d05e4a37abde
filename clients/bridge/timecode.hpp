#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace beatd::bridge {

/// The four rates of MIDI timecode.
struct TimecodeRate {
  int code = 1;  ///< As MIDI numbers them: 24, 25, 29.97 drop-frame, 30.

  [[nodiscard]] double per_second() const;
  /// Hours, minutes, seconds and frames of a count of frames. It wraps at a day.
  [[nodiscard]] std::array<int, 4> digits(std::int64_t frame) const;
  /// Of `01:00:00:00`. Throws Error.
  [[nodiscard]] double seconds_of(std::string_view timecode) const;
};

/// Throws Error.
TimecodeRate parse_timecode_rate(std::string_view text);

}  // namespace beatd::bridge
