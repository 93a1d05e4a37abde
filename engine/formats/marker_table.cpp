#include <fmt/core.h>

#include <algorithm>

#include "formats/chapter_list.hpp"
#include "formats/formats.hpp"
#include "formats/lines.hpp"
#include "formats/marker_layout.hpp"
#include "formats/marker_rows.hpp"

namespace beatd {
namespace {

/// In a table with no header, what stands above the data may be a row with a mistake.
void doubt_titles(std::string_view text, const MarkerLayout& layout, MapFile& map) {
  for_each_line(text.substr(0, 4096), [&](std::string_view line, std::size_t number) {
    if (number < layout.first_line && line[0] != '#' &&
        line.find_first_not_of("\t,;|\" ") != std::string_view::npos) {
      map.warn("this row was taken for a title, not a cue", number);
    }
  });
}

/// Resolve's edit index leaves `Name` empty for a marker, and has its text in `Notes`.
void finish_edit_index(const MapOptions& options, MapFile& map) {
  map.format = "DaVinci Resolve edit index";
  map.reading += "; 'Notes' names a cue that has no name";
  for (CueMark& cue : map.cues) {
    const auto notes = std::ranges::find_if(
        cue.payload, [](const auto& entry) { return words::lower(entry.first) == "notes"; });
    if (cue.name.empty() && notes != cue.payload.end()) {
      cue.name = as_cue_name(notes->second);
    }
  }
  finish_resolve_markers(options, map);
}

MapFile read_rows(std::string_view text, const MarkerLayout& layout, MapOptions options) {
  options.scale.points_may_group = layout.dialect.separator != ',';
  MapFile map{.format = "marker table"};
  map.cues.reserve(static_cast<std::size_t>(std::ranges::count(text, '\n')) + 1);
  if (!layout.has_header) {
    doubt_titles(text, layout, map);
  }
  MarkerRows rows(layout.columns, options, map);
  const std::size_t open_quote = for_each_row(text, layout.dialect, [&](const TableRow& row) {
    if (row.line >= layout.first_line) {
      rows.read(row);
    }
    return true;
  });
  if (open_quote != 0) {
    throw LineError("a quote opens here and is never closed", open_quote);
  }
  rows.finish();
  if (const auto time = layout.columns.find(ColumnRole::time);
      words::lower(layout.columns[time.value()].heading) == "record in") {
    finish_edit_index(options, map);
  }
  return map;
}

}  // namespace

MapFile read_marker_table(std::string_view text, const MapOptions& options) {
  check_mark_count(static_cast<std::size_t>(std::ranges::count(text, '\n')));
  if (const std::size_t line = undecodable_line(text)) {
    throw LineError(fmt::format("this is not {} text; save the file as UTF-8, or name its encoding "
                                "as in --encoding windows-1252",
                                options.encoding.empty() ? "UTF-8" : options.encoding),
                    line);
  }
  if (const auto layout = is_chapter_list(text) ? std::nullopt : find_layout(text, options)) {
    return read_rows(text, *layout, options);
  }
  if (auto map = read_chapter_list(text, options)) {
    return std::move(*map);
  }
  throw Error(
      "no cues or tempo found; it is not a format that beatd knows, nor a table of names "
      "and times such as 'sword,1.2'");
}

}  // namespace beatd
