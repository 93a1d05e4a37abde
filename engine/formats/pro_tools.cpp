// Pro Tools' "session info as text". Its markers are a table, but one whose cells hold bare tabs
// and line breaks, so the rows are cut out here, by the padding.
#include <fmt/core.h>

#include "formats/formats.hpp"
#include "formats/lines.hpp"
#include "formats/marker_rows.hpp"

namespace beatd {
namespace {

struct SessionRecord {
  std::string text;
  std::size_t line = 0;
};

struct ProToolsSession {
  TimeScale scale{.unit = TimeUnit::samples};
  std::string start_timecode = "0:00:00:00";
  std::string headings{};
  std::vector<SessionRecord> markers{};
};

bool starts_marker(std::string_view line) {
  const auto cells = words::split(line, '\t');
  return cells.size() > 3 && words::to_number(cells[0]) && !words::trim(cells[1]).empty();
}

ProToolsSession read_session(std::string_view text) {
  ProToolsSession session;
  bool in_markers = false;
  std::size_t number = 0;
  for (const std::string_view line : words::split(text, '\n')) {
    at_line(++number, [&] {
      const std::string words = words::lower(words::trim(line));
      const auto [key, value] = split_once(words, ':');
      if (words.ends_with("l i s t i n g")) {
        in_markers = words.starts_with("m a r k e r");
      } else if (!in_markers && key == "sample rate" && !session.scale.rate) {
        const double hertz = need_number(with_decimal_point(value), "a sample rate");
        session.scale.rate = SampleRate{static_cast<int>(std::clamp(hertz, 1.0, 1e7))};
      } else if (!in_markers && key == "session start timecode") {
        session.start_timecode = value;
      } else if (!in_markers && key == "timecode format") {
        session.scale.fps = parse_frame_rate(value);
      } else if (!in_markers || words.empty()) {
        return;
      } else if (session.headings.empty()) {
        session.headings = line;
      } else if (starts_marker(line)) {
        session.markers.push_back({std::string(line), number});
        check_mark_count(session.markers.size());
      } else if (!session.markers.empty()) {
        (session.markers.back().text += '\n') += line;
      } else {
        throw Error("this is not a marker");
      }
    });
  }
  return session;
}

/// A cell ends at the first tab after its padding. The last takes all that is left.
std::vector<std::string> cut_cells(std::string_view record,
                                   const std::vector<std::string_view>& headings) {
  std::vector<std::string> cells;
  for (const std::string_view heading : std::span(headings).first(headings.size() - 1)) {
    const std::size_t width = heading.ends_with(' ') ? heading.size() : 0;
    auto end = record.find('\t');
    while (cells.size() > 3 && end > 0 && end < width && record[end - 1] != ' ') {
      end = record.find('\t', end + 1);
    }
    end = std::min(end, record.size());
    cells.emplace_back(words::trim(record.substr(0, end)));
    record.remove_prefix(std::min(end + 1, record.size()));
  }
  std::string& last = cells.emplace_back();
  for (const std::string_view line : words::split(words::trim(record), '\n')) {
    last.append(last.empty() ? "" : "\n").append(words::trim(line));
  }
  return cells;
}

/// From the start of the session. Timecode may pass midnight.
SongTime session_time(std::string_view cell, const ProToolsSession& session) {
  const SongTime time = parse_clock_cell(cell, session.scale);
  if (!is_timecode(cell)) {
    return time;
  }
  const SongTime start = parse_clock_cell(session.start_timecode, session.scale);
  const bool next_day = start - time > std::chrono::hours{12};
  return time - start + (next_day ? parse_clock_cell("24:00:00:00", session.scale) : SongTime{});
}

}  // namespace

MapFile read_pro_tools(std::string_view text, const MapOptions& options) {
  constexpr std::size_t kLocation = 1;
  constexpr std::size_t kReference = 2;
  constexpr std::size_t kUnits = 3;
  constexpr std::size_t kName = 4;
  const ProToolsSession session = read_session(text);
  const auto headings = words::split(words::trim(session.headings), '\t');
  if (headings.size() <= kName) {
    throw Error("this Pro Tools session lists no markers; export it with 'Include Markers'");
  }
  // The row that is passed on starts at the units, in whose place it has the time.
  MarkerColumns columns{{.role = ColumnRole::time}, {.role = ColumnRole::name}};
  for (const std::string_view heading : std::span(headings).subspan(kName + 1)) {
    columns.push_back({.heading = std::string(words::trim(heading))});
  }
  MapOptions exact;
  if (!options.start.empty()) {
    exact.start = fmt::format("{}s", to_seconds(session_time(options.start, session)));
  }
  MapFile map{.format = "Pro Tools session", .rate = session.scale.rate};
  MarkerRows rows(columns, exact, map);
  for (const SessionRecord& marker : session.markers) {
    std::vector<std::string> cells = cut_cells(marker.text, headings);
    const std::string& place =
        cells[words::lower(cells[kUnits]) == "samples" ? kReference : kLocation];
    cells[kUnits] = place.contains('|') ? place : at_line(marker.line, [&] {
      return fmt::format("{}s", to_seconds(session_time(place, session)));
    });
    rows.read({std::span(cells).subspan(kUnits), marker.line});
  }
  return map;
}

}  // namespace beatd
