#include "bridge/timecode.hpp"

#include <fmt/core.h>

#include "beatd/error.hpp"
#include "beatd/words/text.hpp"

namespace beatd::bridge {
namespace {

constexpr std::array kTimecodeRates{24.0, 25.0, 30 / 1.001, 30.0};
constexpr int kDropFrame = 2;

}  // namespace

double TimecodeRate::per_second() const {
  return kTimecodeRates.at(static_cast<std::size_t>(code));
}

std::array<int, 4> TimecodeRate::digits(std::int64_t frame) const {
  if (code == kDropFrame) {  // Numbers 0 and 1 are skipped in nine minutes of ten.
    constexpr std::int64_t kTenMinutes = 17'982;
    frame += 18 * (frame / kTenMinutes) + 2 * ((frame % kTenMinutes - 2) / 1798);
  }
  const std::int64_t nominal = std::llround(per_second());
  const auto seconds = static_cast<int>(frame / nominal % 86'400);
  return {seconds / 3600, seconds / 60 % 60, seconds % 60, static_cast<int>(frame % nominal)};
}

double TimecodeRate::seconds_of(std::string_view timecode) const {
  // digits() only rises through a day, so the frame can be searched for.
  std::string text(timecode);
  std::ranges::replace(text, ';', ':');
  const auto parts = words::split(text, ':');
  std::array<int, 4> wanted{-1};
  for (std::size_t part = 0; parts.size() == 4 && part < 4; ++part) {
    wanted.at(part) =
        static_cast<int>(std::clamp(words::to_number(parts[part]).value_or(-1), -1.0, 99.0));
  }
  std::int64_t frame = 0;
  for (std::int64_t step = 1 << 21; step > 0; step /= 2) {
    const bool in_day = static_cast<double>(frame + step) < 86'399.9 * per_second();
    frame += in_day && digits(frame + step) <= wanted ? step : 0;
  }
  if (digits(frame) != wanted) {
    throw Error(fmt::format("'{}' is not timecode at this rate; write it as in 01:00:00:00",
                            words::printable(timecode)));
  }
  return static_cast<double>(frame) / per_second();
}

TimecodeRate parse_timecode_rate(std::string_view text) {
  const double rate = words::to_number(text.substr(0, text.find("df"))).value_or(0);
  for (TimecodeRate each{0}; each.code < std::ssize(kTimecodeRates); ++each.code) {
    if (std::abs(each.per_second() - rate) < 0.001) {
      return each;
    }
  }
  throw Error("MIDI timecode runs at 24, 25, 29.97 (drop-frame) or 30 frames a second");
}

}  // namespace beatd::bridge
