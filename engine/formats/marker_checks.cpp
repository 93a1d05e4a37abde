#include "formats/marker_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "beatd/words/text.hpp"

namespace beatd {
namespace {

double clock_seconds_of(const CueMark& cue) {
  const auto* time = std::get_if<SongTime>(&cue.at);
  return time != nullptr ? to_seconds(*time) : 0;
}

}  // namespace

bool is_total(std::string_view name) {
  const std::string word = words::lower(name.substr(0, 16));
  return word == "total" || word == "totals" || word == "total:" || word == "sum" ||
         word == "grand total";
}

bool are_other_times(const MarkPlace& one, const MarkPlace& other) {
  constexpr double kRounding = 0.05;  // Seconds.
  const auto* first = std::get_if<SongTime>(&one);
  const auto* second = std::get_if<SongTime>(&other);
  return first != nullptr && second != nullptr &&
         std::abs(to_seconds(*first) - to_seconds(*second)) > kRounding;
}

std::string two_times(const MarkerColumns& columns, std::size_t rival) {
  return fmt::format("both {} and {} could be the time; say which with --time-column",
                     columns.called(columns.find(ColumnRole::time).value()), columns.called(rival));
}

void drop_total(MapFile& map) {
  const CueMark& last = map.cues.back();
  const auto says_total = [](const auto& entry) { return is_total(entry.second); };
  if (map.cues.size() < 2 ||
      !(is_total(last.name) || std::ranges::any_of(last.payload, says_total))) {
    return;
  }
  double sum = 0;
  for (const CueMark& cue : map.cues) {
    sum += clock_seconds_of(cue);
  }
  if (sum > 0 && std::abs(sum - 2 * clock_seconds_of(last)) < 0.01) {
    map.warn("this row was taken for a total, not a cue", last.line);
    map.cues.pop_back();
  }
}

void doubt_plain_times(const MarkerColumns& columns, const MapOptions& options,
                       const MapFile& map) {
  const auto is_rival = [&](const MarkerColumn& column) {
    const auto cell_of = [&](const CueMark& cue) -> std::string_view {
      const auto entry = cue.payload.find(column.heading);
      return column.role == ColumnRole::name ? std::string_view(cue.name)
             : entry != cue.payload.end()    ? std::string_view(entry->second)
                                             : std::string_view{};
    };
    SongTime before{};
    bool differs = false;
    for (const CueMark& cue : map.cues) {
      const std::string_view cell = cell_of(cue);
      if (!cell.contains(':') || !looks_like_time(cell)) {
        return false;
      }
      if (is_timecode(cell) && !options.scale.fps) {
        return true;
      }
      const SongTime time = parse_clock_cell(cell, {.fps = options.scale.fps});
      if (time < std::exchange(before, time)) {
        return false;
      }
      differs = differs || are_other_times(time, cue.at);
    }
    return differs &&
           (map.cues.size() == 1 || cell_of(map.cues.front()) != cell_of(map.cues.back()));
  };
  for (std::size_t index = 0; index < columns.size(); ++index) {
    // A name such as `1:2` is no rival under a heading that says it is a name.
    if (const MarkerColumn& column = columns[index];
        (column.role != ColumnRole::name || column.rank == 0) && is_rival(column)) {
      throw LineError(two_times(columns, index), map.cues.front().line);
    }
  }
}

void doubt_seconds(const MapOptions& options, MapFile& map) {
  constexpr double kLongDay = 86'400;
  const bool has_song = options.song_length < kForever;
  const double length = has_song ? to_seconds(options.song_length) : kLongDay;
  const CueMark& last = *std::ranges::max_element(map.cues, {}, clock_seconds_of);
  const auto beyond = std::ranges::count_if(
      map.cues, [&](const CueMark& cue) { return clock_seconds_of(cue) > 10 * length; });
  const std::string doubt = fmt::format(
      "{:.0f} is very late for seconds; say what the times count with --time-unit s, ms or samples",
      clock_seconds_of(last));
  if (has_song && 2 * beyond >= std::ssize(map.cues)) {
    throw LineError(doubt, last.line);
  }
  if (!has_song && clock_seconds_of(last) > length) {
    map.warn(doubt, last.line);
  }
}

}  // namespace beatd
