#include "formats/time_cell.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "beatd/words/text.hpp"
#include "formats/lines.hpp"

namespace beatd {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// The whole numbers between separators, or none if there is anything else.
std::vector<std::string_view> digit_groups(std::string_view text, char separator) {
  auto groups = words::split(text, separator);
  for (std::string_view& group : groups) {
    group = words::trim(group);
    if (group.empty() || group.size() > 8 || !std::ranges::all_of(group, is_digit)) {
      return {};
    }
  }
  return groups;
}

int whole(std::string_view digits) { return static_cast<int>(need_number(digits, "a number")); }

FrameRate need_fps(std::string_view cell, const TimeScale& scale) {
  if (!scale.fps) {
    throw Error(
        fmt::format("'{}' counts frames, and the file gives no frame rate; give one with "
                    "--fps, as in --fps 25 or --fps 29.97",
                    words::printable(cell)));
  }
  return *scale.fps;
}

double timecode_seconds(std::string_view cell, const TimeScale& scale) {
  const FrameRate fps = need_fps(cell, scale);
  std::string text(cell);
  std::ranges::replace(text, ';', ':');
  const auto [counted, subframes] = split_once(text, '.');
  const auto parts = digit_groups(counted, ':');
  const bool drop = fps.drop || cell.contains(';');
  if (drop && (fps.nominal % 30 != 0 || (!fps.slow && !fps.drop))) {
    throw Error(fmt::format("'{}' is drop-frame timecode, so --fps must be 29.97 or 59.94",
                            words::printable(cell)));
  }
  if (parts.size() != 4 || whole(parts[1]) > 59 || whole(parts[2]) > 59 ||
      whole(parts[3]) >= fps.nominal) {
    throw Error(fmt::format("'{}' is not timecode at {:.5g} frames a second; check --fps",
                            words::printable(cell), fps.per_second()));
  }
  const double minutes = whole(parts[0]) * 60.0 + whole(parts[1]);
  // Two numbers in 30 are skipped at the start of each minute but every tenth.
  const double skipped = drop ? fps.nominal / 15.0 * (minutes - std::floor(minutes / 10)) : 0;
  const double fraction = need_number(fmt::format("0.{}0", subframes), "a part of a frame");
  return ((minutes * 60 + whole(parts[2])) * fps.nominal + whole(parts[3]) - skipped + fraction) /
         fps.per_second();
}

std::optional<BarNote> daw_position(std::string_view cell) {
  // Pro Tools: 960 ticks to a quarter note.
  if (const auto parts = digit_groups(cell, '|'); parts.size() == 2 || parts.size() == 3) {
    return BarNote{whole(parts[0]), 1.0 * whole(parts[1]),
                   parts.size() == 3 ? whole(parts[2]) / 960.0 : 0};
  }
  const bool negative = cell.starts_with('-');
  const auto parts = digit_groups(cell.substr(negative ? 1 : 0), '.');
  if (parts.size() < 3 || parts.size() > 4 || parts[1].size() > 2) {
    return std::nullopt;
  }
  BarNote place{negative ? -whole(parts[0]) : whole(parts[0]), 1.0 * whole(parts[1])};
  if (parts.size() == 3 && parts[2].size() == 2) {  // REAPER: hundredths.
    place.note += whole(parts[2]) / 100.0;
  } else if (parts[2].size() == 1 && parts[2] != "0") {  // Live and Cubase: sixteenths, and ticks.
    place.quarters_after =
        (whole(parts[2]) - 1) / 4.0 + (parts.size() == 4 ? whole(parts[3]) / 480.0 : 0);
  } else if (parts.size() == 4 || whole(parts[2]) != 0) {
    return std::nullopt;
  }
  return place;
}

MarkPlace scaled(double number, std::string_view cell, const TimeScale& scale) {
  using enum TimeUnit;
  const bool large_unit = scale.unit == milliseconds || scale.unit == samples;
  const auto mark = cell.find_first_of(".,");
  if (large_unit && mark <= 3 && mark + 4 == cell.size() &&
      (cell[mark] == ',' || scale.points_may_group)) {
    throw Error(fmt::format("the {} in '{}' could mark thousands or decimals; remove it",
                            cell[mark] == ',' ? "comma" : "point", words::printable(cell)));
  }
  switch (scale.unit) {
    case unclear:
      throw Error(
          fmt::format("its heading leaves open what '{}' counts; say so with --time-unit "
                      "samples, frames, beats-from-0 or beats-from-1",
                      words::printable(cell)));
    case milliseconds:
      return words::checked_song_time(number / 1000);
    case minutes_and_seconds:
      if (mark != std::string_view::npos && mark + 3 == cell.size()) {
        throw Error(
            fmt::format("'{}' could be seconds, or minutes and seconds; write it with a colon",
                        words::printable(cell)));
      }
      return words::checked_song_time(number);
    case minutes:
      return words::checked_song_time(number * 60);
    case samples:
      if (!scale.rate || number != std::floor(number)) {
        throw Error(fmt::format(scale.rate ? fmt::runtime("'{}' is not a whole number of samples")
                                           : fmt::runtime("'{}' counts samples; name the song, or "
                                                          "give their rate with --map-rate"),
                                words::printable(cell)));
      }
      return words::checked_song_time(number / scale.rate->hertz);
    case frames:
      return words::checked_song_time(number / need_fps(cell, scale).per_second());
    case bar_and_beat:
    case bars:
      if (number != std::floor(number) || std::abs(number) > 1e8) {
        throw Error(fmt::format("'{}' is not a bar; write it as in 5 or 'bar 5 beat 3'",
                                words::printable(cell)));
      }
      return BarBeat{static_cast<std::int64_t>(number)};
    case beats_from_0:
      return BeatCount{number};
    case beats_from_1:
      return BeatCount{number - 1};
    default:
      return words::checked_song_time(number);
  }
}

}  // namespace

Quarters quarter_of_mark(const MeterMap& meters, const MarkPlace& place) {
  constexpr double kFurthest = 1e9;
  if (const auto* named = std::get_if<BarBeat>(&place)) {
    return quarter_of(meters, *named);
  }
  if (const auto* counted = std::get_if<BarNote>(&place)) {
    const Quarters bar_line = quarter_of(meters, BarBeat{counted->bar});
    const Meter& meter = *meters.place_at(bar_line).meter;
    const double offset = (counted->note - 1) * 4 / meter.note_value() + counted->quarters_after;
    if (offset < 0 || offset >= meter.bar_length()) {
      throw Error(fmt::format("bar {} is in {} and has no such beat; give the meter with --meter",
                              counted->bar, meter.name()));
    }
    return bar_line + offset;
  }
  const auto* count = std::get_if<BeatCount>(&place);
  if (std::abs(count != nullptr ? count->beats : std::get<Quarters>(place).count) > kFurthest) {
    throw Error("this beat is out of range");
  }
  return count != nullptr ? meters.quarter_of_beats(count->beats) : std::get<Quarters>(place);
}

FrameRate parse_frame_rate(std::string_view text) {
  const std::string words = words::lower(with_decimal_point(words::trim(text)));
  const auto has = [&](std::string_view word) { return words.contains(word); };
  const double rate =
      words::to_number(words.substr(0, words.find_first_not_of("0123456789."))).value_or(0);
  const double nominal = std::round(rate);
  const FrameRate fps{.nominal = static_cast<int>(std::min(nominal, 1001.0)),
                      .slow = rate != nominal,
                      .drop = (has("df") || has("drop")) && !has("non") && !has("ndf")};
  if (nominal < 1 || nominal > 1000 || std::abs(fps.per_second() - rate) > 0.01) {
    throw Error(fmt::format("'{}' is not a frame rate; write it as in 25, 23.976 or 29.97df",
                            words::printable(text)));
  }
  return fps;
}

TimeUnit parse_time_unit(std::string_view text) {
  using enum TimeUnit;
  static const std::map<std::string, TimeUnit> units{{"s", seconds},
                                                     {"seconds", seconds},
                                                     {"ms", milliseconds},
                                                     {"samples", samples},
                                                     {"frames", frames},
                                                     {"milliseconds", milliseconds},
                                                     {"bars", bars},
                                                     {"beats-from-0", beats_from_0},
                                                     {"beats-from-1", beats_from_1}};
  const auto unit = units.find(words::lower(text));
  if (unit == units.end()) {
    throw Error(
        fmt::format("'{}' is not a time unit; use s, ms, samples, frames, bars, "
                    "beats-from-0 or beats-from-1",
                    words::printable(text)));
  }
  return unit->second;
}

bool is_timecode(std::string_view cell) {
  return std::ranges::count(cell, ':') + std::ranges::count(cell, ';') == 3 &&
         cell.find_first_not_of("0123456789:;.") == std::string_view::npos;
}

std::string with_decimal_point(std::string_view cell) {
  std::string text = with_plain_forms(cell);
  const auto last = text.find_last_of(".,");
  const auto grouped = [&](std::size_t at) {
    return at > 0 && is_digit(text[at - 1]) &&
           std::min(text.find_first_not_of("0123456789", at + 1), text.size()) == at + 4;
  };
  const bool repeats = last != std::string::npos && text.find(text[last]) != last;
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const bool thousands =
        (c == ' ' || c == '\'' ||
         ((c == ',' || c == '.') && (c != text[last] || (repeats && c == ',')))) &&
        grouped(at);
    if (!thousands) {
      plain += c == ',' ? '.' : c;
    }
  }
  return plain;
}

MarkPlace parse_time_cell(std::string_view cell, const TimeScale& scale) {
  for (const char separator : std::string_view(scale.unit == TimeUnit::bar_and_beat ? ".:," : "")) {
    if (const auto parts = digit_groups(cell, separator); parts.size() == 2) {
      return BarBeat{whole(parts[0]), 1.0 * whole(parts[1])};
    }
  }
  if (scale.unit == TimeUnit::short_timecode && digit_groups(cell, ':').size() == 3) {
    return words::checked_song_time(timecode_seconds(fmt::format("0:{}", cell), scale));
  }
  if (const auto number = words::to_number(cell)) {
    return scaled(*number, cell, scale);
  }
  if (std::ranges::count(cell, ':') < 3 &&
      std::ranges::all_of(cell, [](char c) { return is_digit(c) || c == ':' || c == '.'; }) &&
      cell.contains(':')) {  // The usual case, without a copy.
    return song_time(words::parse_seconds(cell));
  }
  const std::string text = with_decimal_point(cell);
  if (const auto number = words::to_number(text)) {
    return scaled(*number, cell, scale);
  }
  if (is_timecode(text)) {
    return words::checked_song_time(timecode_seconds(text, scale));
  }
  if (const auto position = !text.contains(':') ? daw_position(cell) : std::nullopt) {
    return *position;
  }
  if (constexpr std::string_view kWord = "quarter "; text.starts_with(kWord)) {
    return Quarters{need_number(text.substr(kWord.size()), "a number of quarter notes")};
  }
  const Place place = words::parse_place(text);
  if (const auto* time = std::get_if<SongTime>(&place)) {
    return *time;
  }
  if (const auto* bar = std::get_if<BarBeat>(&place)) {
    return *bar;
  }
  throw Error(fmt::format("'{}' is not a time", words::printable(cell)));
}

SongTime parse_clock_cell(std::string_view cell, const TimeScale& scale) {
  const MarkPlace place = parse_time_cell(cell, scale);
  if (!std::holds_alternative<SongTime>(place)) {
    throw Error(fmt::format("'{}' is in bars or beats, and a time such as 1.5s is needed here",
                            words::printable(cell)));
  }
  return std::get<SongTime>(place);
}

bool looks_like_time(std::string_view cell) {
  if (cell.size() > 64 || std::ranges::none_of(cell, is_digit)) {
    return false;
  }
  try {
    if (!is_timecode(cell) && !words::to_number(cell)) {
      parse_time_cell(cell, {});
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace beatd
