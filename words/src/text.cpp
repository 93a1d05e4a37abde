#include "beatd/words/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <numeric>

#include "beatd/error.hpp"

namespace beatd::words {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

std::optional<int> to_count(std::string_view text) {
  const auto number = to_number(text);
  if (!number || *number != std::floor(*number) || std::abs(*number) > 1e9) {
    return std::nullopt;
  }
  return static_cast<int>(*number);
}

bool is_space(char c) { return c <= ' ' && kSpaces.contains(c); }

std::optional<double> clock_seconds(std::string_view text) {
  const bool negative = text.starts_with('-');
  const auto parts = split(text.substr(negative ? 1 : 0), ':');
  double seconds = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto part = to_number(parts[i]);
    const bool last = i + 1 == parts.size();
    if (!part || *part < 0 || (i > 0 && *part >= 60) || (!last && !to_count(parts[i])) || i > 2) {
      return std::nullopt;
    }
    seconds = seconds * 60 + *part;
  }
  return negative ? -seconds : seconds;
}

std::optional<double> unit_seconds(std::string_view text) {
  static constexpr std::array<std::pair<std::string_view, double>, 7> kUnits{
      {{"ms", 1e-3}, {"us", 1e-6}, {"s", 1}, {"sec", 1}, {"seconds", 1}, {"min", 60}, {"h", 3600}}};
  for (const auto& [unit, seconds] : kUnits) {
    if (text.ends_with(unit)) {
      if (const auto number = to_number(text.substr(0, text.size() - unit.size()))) {
        return *number * seconds;
      }
    }
  }
  return std::nullopt;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t replaced = diagonal + (letter == b[at - 1] ? 0 : 1);
      diagonal = row[at];
      row[at] = std::min({replaced, row[at] + 1, row[at - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string unknown_name(std::string_view kind, std::string_view name,
                         const std::vector<std::string>& valid) {
  const std::string wanted = lower(name.substr(0, 64));
  const std::string message = fmt::format("there is no {} named '{}'", kind, printable(name));
  const auto nearest = std::ranges::min_element(valid, {}, [&](const std::string& each) {
    return edit_distance(wanted, lower(each.substr(0, 64)));
  });
  return valid.empty() ? message
                       : fmt::format("{}; the nearest is '{}'", message, printable(*nearest));
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_space(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

std::string lower(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) {
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return lowered;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (auto at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    parts.push_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  parts.push_back(text);
  return parts;
}

std::vector<std::string> split_words(std::string_view line) {
  std::vector<std::string> words;
  for (line = trim(line); !line.empty() && line.front() != '#'; line = trim(line)) {
    const bool quoted = line.front() == '"' || line.front() == '\'';
    const auto end = quoted ? line.find(line.front(), 1) : line.find_first_of(kSpaces);
    if (quoted && end == std::string_view::npos) {
      throw Error("a quote is not closed");
    }
    words.emplace_back(quoted ? line.substr(1, end - 1) : line.substr(0, end));
    line.remove_prefix(end == std::string_view::npos ? line.size() : end + 1);
  }
  return words;
}

std::string printable(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 400);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) {
    --length;  // Never inside a UTF-8 character.
  }
  std::string shown(text.substr(0, length));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return length < text.size() ? shown + "..." : shown;
}

std::optional<double> to_number(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) {
    text.remove_prefix(1);
  }
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(number)) {
    return std::nullopt;
  }
  return number;
}

double parse_seconds(std::string_view text) {
  const std::string time = lower(trim(text));
  const auto seconds = time.contains(':') ? clock_seconds(time)
                       : time == "0"      ? 0
                                          : unit_seconds(time);
  if (!seconds) {
    throw Error(fmt::format("'{}' is not a time; give a unit, as in 1.2s, 350ms or 1:06.272",
                            printable(text)));
  }
  if (std::abs(*seconds) > kLongestSeconds) {
    throw Error(fmt::format("'{}' is more than a year", printable(text)));
  }
  return *seconds;
}

Place parse_place(std::string_view text) {
  text = trim(text);
  const std::string place = lower(text);
  if (place.starts_with("cue ") || place.starts_with("cue/")) {
    return CueName{std::string(trim(text.substr(4)))};
  }
  if (!place.starts_with("bar")) {
    return song_time(parse_seconds(text));
  }
  const auto beat_word = std::min(place.find("beat"), place.size());
  const auto bar = to_count(text.substr(3, beat_word - 3));
  const auto beat = beat_word == place.size() ? 1 : to_number(text.substr(beat_word + 4));
  if (!bar || !beat || *beat < 1) {
    throw Error(fmt::format("'{}' is not a place; write it as in 'bar 2' or 'bar 2 beat 3'",
                            printable(text)));
  }
  return BarBeat{*bar, *beat};
}

std::optional<double> note_quarters(std::string_view text) {
  const auto value = to_count(text.substr(0, text.size() - 1));
  if (!value || *value < 1 || *value > 64 || !std::has_single_bit(static_cast<unsigned>(*value))) {
    return std::nullopt;
  }
  switch (text.back()) {
    case 'n':
      return 4.0 / *value;
    case 'd':
      return 6.0 / *value;
    case 't':
      return 8.0 / 3 / *value;
    default:
      return std::nullopt;
  }
}

double parse_bpm(std::string_view text) {
  const std::string tempo = lower(text);
  const auto parts = split(tempo, '=');
  const auto count = to_number(parts.back());
  const auto note = parts.size() == 1 ? 1 : note_quarters(trim(parts.front()));
  if (!count || !note || parts.size() > 2) {
    throw Error(fmt::format("'{}' is not a tempo; write 140, or 4d=60 to count dotted quarters",
                            printable(text)));
  }
  check_bpm(*count * *note);
  return *count * *note;
}

Meter parse_meter(std::string_view text) {
  const auto fail = [&] {
    return Error(
        fmt::format("'{}' is not a meter; write it as in 4/4 or 2+2+3/8", printable(text)));
  };
  const auto count = [&](std::string_view part) {
    const auto number = to_count(part);
    return number ? *number : throw fail();
  };
  const auto sides = split(text, '=');
  const auto fraction = split(sides.front(), '/');
  if (fraction.size() != 2 || sides.size() > 2) {
    throw fail();
  }
  std::vector<int> groups;
  for (const auto group : split(sides.size() == 2 ? sides.back() : fraction.front(), '+')) {
    groups.push_back(count(group));
  }
  if (sides.size() == 1 && groups.size() == 1) {
    return Meter{groups.front(), count(fraction.back())};
  }
  if (sides.size() == 2 &&
      std::accumulate(groups.begin(), groups.end(), 0LL) != count(fraction.front())) {
    throw Error(fmt::format("the groups of '{}' do not add up to its bar", printable(text)));
  }
  return Meter{groups, count(fraction.back())};
}

double parse_gain(std::string_view text) {
  const std::string gain = lower(trim(text));
  const bool decibels = gain.ends_with("db");
  const auto number = to_number(gain.substr(0, gain.size() - (decibels ? 2 : 0)));
  if (!number) {
    throw Error(fmt::format("'{}' is not a gain; write it as in 0.5 or -6dB", printable(text)));
  }
  return decibels ? std::pow(10, *number / 20) : *number;
}

SongTime checked_song_time(double seconds) {
  if (!std::isfinite(seconds) || std::abs(seconds) > kLongestSeconds) {
    throw Error("a time must be a number of seconds, of at most a year");
  }
  return song_time(seconds);
}

std::string format_clock(double seconds) {
  const auto ms = std::llround(std::abs(seconds) * 1000);
  return fmt::format("{}{}:{:02}.{:03}", seconds < 0 && ms > 0 ? "-" : "", ms / 60'000,
                     ms / 1000 % 60, ms % 1000);
}

std::string to_hex(std::string_view bytes) {
  std::string digits;
  for (const unsigned char byte : bytes) {
    digits += fmt::format("{:02x}", byte);
  }
  return digits;
}

std::string from_hex(std::string_view digits) {
  std::string bytes;
  for (; digits.size() >= 2; digits.remove_prefix(2)) {
    std::uint8_t byte = 0;
    std::from_chars(digits.data(), digits.data() + 2, byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace beatd::words
