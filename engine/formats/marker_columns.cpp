#include "formats/marker_columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "formats/lines.hpp"

namespace beatd {
namespace {

/// `CuePosition (ms)` gives cue, position, ms.
std::vector<std::string> heading_words(std::string_view heading) {
  std::string spaced;
  char last = ' ';
  for (const char c : heading) {
    const bool upper = c >= 'A' && c <= 'Z';
    spaced += upper && last >= 'a' && last <= 'z' ? " " : "";
    spaced += upper || (c >= 'a' && c <= 'z') || (c & 0x80) != 0 ? c : ' ';
    last = c;
  }
  return words::split_words(words::lower(spaced));
}

template <class Value>
std::map<std::string, Value, std::less<>> by_word(
    std::initializer_list<std::pair<Value, std::string_view>> lists) {
  std::map<std::string, Value, std::less<>> values;
  for (const auto& [value, words] : lists) {
    for (const std::string_view word : words::split(words, ' ')) {
      values.emplace(word, value);
    }
  }
  return values;
}

void pair_split_times(MarkerColumns& columns) {
  for (std::size_t index = 1; index < columns.size(); ++index) {
    const MarkerColumn& first = columns[index - 1];
    MarkerColumn& second = columns[index];
    const bool names_beat = words::lower(second.heading).contains("beat");
    if (first.role == second.role &&
        (first.role == ColumnRole::time || first.role == ColumnRole::end) &&
        ((first.unit == TimeUnit::minutes && second.unit == TimeUnit::seconds) ||
         (first.unit == TimeUnit::bars && names_beat))) {
      second.role = ColumnRole::rest;
    }
  }
}

void settle_rivals(MarkerColumns& columns) {
  std::map<ColumnRole, MarkerColumn*> holders;
  for (MarkerColumn& column : columns) {
    if (MarkerColumn*& holder = holders[column.role];
        holder == nullptr || column.role == ColumnRole::rest) {
      holder = &column;
    } else {
      MarkerColumn& loser = column.rank > holder->rank ? *std::exchange(holder, &column) : column;
      loser.role = loser.role == ColumnRole::time ? ColumnRole::rival : ColumnRole::payload;
    }
  }
}

MarkerColumn read_heading(std::string_view heading) {
  using enum ColumnRole;
  static const auto roles = by_word<std::pair<ColumnRole, int>>(
      {{{name, 3}, "cuename markername eventname"},
       {{name, 2}, "name cue label marker nom nombre nome 名称 名字 名前"},
       {{name, 1}, "event title section"},
       {{time, 3},
        "time start starttime cuetime cueposition timestamp timecode begin begintime "
        "record tc smpte ltc onset startposition songtime tracktime musictime audiotime videotime "
        "anfang zeit temps début tiempo inicio 时间 开始 時間 開始"},
       {{time, 1}, "position at pos location from von showtime"},
       {{end, 2},
        "end endtime recordout stop stoptime timeout outtime finish endposition ende fin 结束 "
        "終了"},
       {{end, 1}, "out to until bis"},
       {{duration, 2}, "duration length cueduration dauer länge durée duración 时长 長さ"},
       {{time_format, 2}, "timeformat zeitformat formathoraire formatodetiempo"},
       {{bpm, 2}, "bpm tempo tempobpm"},
       {{meter, 2}, "meter metre timesignature"},
       {{ramp, 2}, "ramp"}});
  static const auto units =
      by_word<TimeUnit>({{TimeUnit::seconds, "s sec sek secs second seconds 秒"},
                         {TimeUnit::milliseconds, "ms msec millis milliseconds 毫秒"},
                         {TimeUnit::minutes, "min minutes"},
                         {TimeUnit::samples, "sample samples"},
                         {TimeUnit::bars, "bar bars measure"},
                         {TimeUnit::unclear, "beat beats frame frames tick ticks"}});

  MarkerColumn column{.heading = std::string(heading)};
  const auto words = heading_words(with_plain_forms(heading.substr(0, 256)));
  std::string key;
  for (const std::string& word : words) {
    if (const auto unit = units.find(word); unit != units.end()) {
      column.unit = column.unit == TimeUnit::bars ? column.unit : unit->second;
    } else if (word != "in" && word != "h" && word != "hh" && word != "m" && word != "mm" &&
               word != "ss" && word != "mmm" && word != "ff") {
      key += word;
    }
  }
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
  if (column.unit == TimeUnit::bars && (has("beat") || has("beats"))) {
    column.unit = TimeUnit::bar_and_beat;
  } else if (has("mm") && has("ff") && !has("hh") && !has("h")) {
    column.unit = TimeUnit::short_timecode;
  } else if ((has("min") && has("sec")) || ((has("mm") || has("m")) && has("ss"))) {
    column.unit = TimeUnit::minutes_and_seconds;
  }
  if (const auto role = roles.find(key); role != roles.end()) {
    std::tie(column.role, column.rank) = role->second;
  } else if (words.size() == 1 && words[0] == "beat") {
    column.role = beat;
  } else if (key.empty() &&
             (column.unit != TimeUnit::unstated || words == std::vector<std::string>{"in"})) {
    column.role = time;
    column.rank = column.unit >= TimeUnit::seconds && column.unit <= TimeUnit::minutes ? 3 : 0;
  }
  return column;
}

}  // namespace

std::optional<std::size_t> MarkerColumns::find(ColumnRole role) const {
  const auto column = std::ranges::find(*this, role, &MarkerColumn::role);
  return column == end() ? std::nullopt : std::optional<std::size_t>(column - begin());
}

std::string MarkerColumns::called(std::size_t column) const {
  const std::string& heading = at(column).heading;
  return heading.empty() ? fmt::format("column {}", column + 1)
                         : fmt::format("'{}'", words::printable(heading));
}

std::optional<MarkerColumns> columns_of_header(std::span<const std::string> cells,
                                               std::string_view time_column) {
  using enum ColumnRole;
  MarkerColumns columns;
  std::ranges::transform(cells, std::back_inserter(columns), read_heading);
  pair_split_times(columns);
  for (MarkerColumn& column : time_column.empty() ? std::span<MarkerColumn>{} : columns) {
    const bool named = words::lower(column.heading) == words::lower(time_column);
    column.role = named ? time : column.role == time ? payload : column.role;
  }
  settle_rivals(columns);
  // A beat is a beat of the bar beside it, or else the time itself, or else just payload.
  if (const auto beats = columns.find(beat)) {
    const auto other = columns.find(time);
    columns[*beats].role = !other ? time : columns[*other].unit == TimeUnit::bars ? beat : payload;
  }
  if (!columns.find(time) || std::ranges::any_of(cells, looks_like_time)) {
    return std::nullopt;
  }
  const TimeUnit unit = columns[*columns.find(time)].unit;
  for (MarkerColumn& column : columns) {
    column.unit = column.unit == TimeUnit::unstated ? unit : column.unit;
  }
  // With no heading that says "name", the first column that is nothing else holds the names.
  if (const auto other = columns.find(payload);
      other && !columns.find(name) && !columns.find(bpm) && !columns.find(meter)) {
    columns[*other].role = name;
  }
  return columns;
}

}  // namespace beatd
