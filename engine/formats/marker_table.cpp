#include <fmt/core.h>

#include <algorithm>

#include "formats/formats.hpp"
#include "formats/lines.hpp"
#include "formats/marker_layout.hpp"
#include "formats/marker_rows.hpp"

namespace beatd {
namespace {

/// `1:06 First chorus`, as chapters are typed, with tabs after the times.
std::string with_tabs_after_times(std::string_view text) {
  std::string table;
  for (std::string_view line : words::split(text, '\n')) {
    for (int times = 0; times < 2; ++times) {
      const auto [word, rest] = split_once(words::trim(line), ' ');
      // In `0:10 2 guitars` the name starts with a number.
      if (!looks_like_time(word) || (times > 0 && word.find_first_of(".:") == std::string::npos)) {
        break;
      }
      table.append(word) += '\t';
      line = rest.starts_with("- ") ? rest.substr(2) : rest;
    }
    table.append(line) += '\n';
  }
  return table;
}

/// Whether a line near the top is a time on the clock, a space and a name.
bool is_chapter_list(std::string_view text) {
  return std::ranges::any_of(words::split(text.substr(0, 4096), '\n'), [](std::string_view line) {
    const auto [time, name] =
        split_once(words::trim(line.substr(0, line.find_first_of("\t,;|"))), ' ');
    return !name.empty() && time.find(':') != std::string_view::npos && looks_like_time(time);
  });
}

/// In a table with no header, what stands above the data may be a row with the wrong separator.
void doubt_titles(std::string_view text, const MarkerLayout& layout, MapFile& map) {
  for_each_line(text.substr(0, 4096), [&](std::string_view line, std::size_t number) {
    const auto is_time = [](std::string_view word) {
      return word.find_first_of(".:") != std::string_view::npos && looks_like_time(word);
    };
    if (number == layout.doubtful_line) {
      map.warn("this row has no time, and was taken for a heading", number);
    } else if (number < layout.first_line && line[0] != '#' &&
               std::ranges::any_of(words::split(line, ' '), is_time)) {
      map.warn("this row lacks the table's separator, and was taken for a title", number);
    }
  });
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
  if (const auto layout = find_layout(text);
      layout && (layout->has_header || !is_chapter_list(text))) {
    return read_rows(text, *layout, options);
  }
  const std::string table = with_tabs_after_times(text);
  if (const auto layout = find_layout(table)) {
    return read_rows(table, *layout, options);
  }
  throw Error(
      "no cues or tempo found; it is not a format that beatd knows, nor a table of names "
      "and times such as 'sword,1.2'");
}

}  // namespace beatd
