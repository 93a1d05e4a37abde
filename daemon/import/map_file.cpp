#include "import/map_file.hpp"

#include <fmt/core.h>

#include "beatd/wire/text.hpp"
#include "import/files.hpp"
#include "import/marker_columns.hpp"

namespace beatd {
namespace {

bool parse_ramp(std::string_view cell) {
  const std::string text = wire::lower(cell);
  if (text == "yes" || text == "true" || text == "1" || text == "x" || text == "ramp") {
    return true;
  }
  if (text == "no" || text == "false" || text == "0") {
    return false;
  }
  throw Error(fmt::format("ramp must be yes or no, not '{}'", wire::printable(cell)));
}

Place parse_mark_place(std::string_view cell, double unit) {
  Place place = parse_time_cell(cell, unit);
  if (std::holds_alternative<CueName>(place)) {
    throw Error(fmt::format("'{}' is not a time", wire::printable(cell)));
  }
  return place;
}

SongTime parse_duration_cell(std::string_view cell, double unit) {
  const Place length = parse_time_cell(cell, unit);
  if (!std::holds_alternative<SongTime>(length) || std::get<SongTime>(length) < SongTime::zero()) {
    throw Error(fmt::format("'{}' is not a duration", wire::printable(cell)));
  }
  return std::get<SongTime>(length);
}

void read_marker_row(const TableRow& row, const MarkerLayout& layout, MapFile& map) {
  if (row.cells.size() > layout.columns.size()) {
    throw Error(fmt::format(
        "this row has more cells than the table has columns; quote any cell that holds '{}'",
        layout.separator));
  }
  if (row.cell(layout.find(ColumnRole::time).value()).empty()) {
    throw Error("this row has no time");
  }
  CueMark cue{.name = {}, .at = {}, .line = row.line};
  TempoMark tempo{.at = {}, .line = row.line};
  for (std::size_t index = 0; index < row.cells.size(); ++index) {
    const std::string& cell = row.cells[index];
    const MarkerColumn& column = layout.columns[index];
    if (cell.empty()) {
      continue;
    }
    switch (column.role) {
      case ColumnRole::name:
        cue.name = cell;
        break;
      case ColumnRole::time:
        tempo.at = cue.at = parse_mark_place(cell, column.unit);
        break;
      case ColumnRole::end:
        cue.end = parse_mark_place(cell, column.unit);
        break;
      case ColumnRole::duration:
        cue.duration = parse_duration_cell(cell, column.unit);
        break;
      case ColumnRole::bpm:
        tempo.bpm = wire::parse_bpm(with_decimal_point(cell));
        break;
      case ColumnRole::meter:
        tempo.meter = wire::parse_meter(cell);
        break;
      case ColumnRole::ramp:
        tempo.ramp = parse_ramp(cell);
        break;
      case ColumnRole::payload:
        cue.payload[column.heading.empty() ? fmt::format("column{}", index + 1) : column.heading] =
            cell;
        break;
    }
  }
  if (cue.name.size() > kLongestCueName) {
    throw Error("a cue's name may be at most 1024 bytes long");
  }
  const bool sets_tempo = tempo.bpm || tempo.meter;
  if (sets_tempo) {
    map.tempo.push_back(std::move(tempo));
  }
  if (!sets_tempo || !cue.name.empty()) {
    map.cues.push_back(std::move(cue));
  }
}

}  // namespace

MapFile read_map(const std::filesystem::path& path) {
  const std::string text = read_text(path);
  MapFile map{.path = path};
  std::size_t line = 0;
  try {
    const MarkerLayout layout = find_layout(text);
    const std::size_t time_column = layout.find(ColumnRole::time).value();
    line = for_each_row(text, layout.separator, [&](const TableRow& row) {
      line = row.line;
      const bool comment =
          row.cell(0).starts_with('#') && (time_column == 0 || row.cell(time_column).empty());
      if (row.line >= layout.first_line && !comment) {
        read_marker_row(row, layout, map);
      }
      return true;
    });
    if (line != 0) {
      throw Error("a quote opens here and is never closed");
    }
  } catch (const Error& error) {
    throw file_error(path, error.what(), line);
  }
  return map;
}

}  // namespace beatd
