#include "import/marker_columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "beatd/error.hpp"
#include "beatd/wire/convert.hpp"
#include "beatd/wire/text.hpp"

namespace beatd {
namespace {

/// Rows that may stand above the header.
constexpr std::size_t kMostTitleRows = 30;

/// The lower-case words of a heading: `CuePosition (ms)` gives cue, position, ms.
std::vector<std::string> heading_words(std::string_view heading) {
  std::string spaced;
  char last = ' ';
  for (const char c : heading) {
    const bool upper = c >= 'A' && c <= 'Z';
    spaced += upper && last >= 'a' && last <= 'z' ? " " : "";
    spaced += upper || (c >= 'a' && c <= 'z') || (c & 0x80) != 0 ? c : ' ';
    last = c;
  }
  return wire::split_words(wire::lower(spaced));
}

MarkerColumn read_heading(std::string_view heading) {
  using enum ColumnRole;
  static const std::map<std::string, ColumnRole, std::less<>> roles{
      {"name", name},      {"cue", name},          {"cuename", name},
      {"label", name},     {"marker", name},       {"markername", name},
      {"event", name},     {"eventname", name},    {"time", time},
      {"start", time},     {"starttime", time},    {"position", time},
      {"at", time},        {"cuetime", time},      {"cueposition", time},
      {"timestamp", time}, {"end", end},           {"endtime", end},
      {"stop", end},       {"duration", duration}, {"length", duration},
      {"bpm", bpm},        {"tempo", bpm},         {"tempobpm", bpm},
      {"meter", meter},    {"metre", meter},       {"timesignature", meter},
      {"ramp", ramp}};
  static const std::map<std::string, double, std::less<>> units{{"s", 1},
                                                                {"sec", 1},
                                                                {"secs", 1},
                                                                {"seconds", 1},
                                                                {"ms", 1e-3},
                                                                {"millis", 1e-3},
                                                                {"milliseconds", 1e-3},
                                                                {"min", 60},
                                                                {"minutes", 60},
                                                                {"beat", 0},
                                                                {"beats", 0},
                                                                {"bar", 0},
                                                                {"bars", 0},
                                                                {"measure", 0},
                                                                {"frame", 0},
                                                                {"frames", 0},
                                                                {"sample", 0},
                                                                {"samples", 0},
                                                                {"tick", 0},
                                                                {"ticks", 0}};

  MarkerColumn column{.heading = std::string(heading)};
  std::string key;
  for (const std::string& word : heading_words(heading)) {
    if (const auto unit = units.find(word); unit != units.end()) {
      column.unit = unit->second;
      column.has_unit = true;
    } else if (word != "in") {
      key += word;
    }
  }
  if (const auto role = roles.find(key); role != roles.end()) {
    column.role = role->second;
    column.is_vague = key == "position" || key == "at" || key == "event";
  } else if (key.empty() && column.has_unit) {
    column.role = time;
    column.is_vague = column.unit == 0;
  }
  return column;
}

bool is_time(std::string_view cell) {
  try {
    return !std::holds_alternative<CueName>(parse_time_cell(cell, 1));
  } catch (const Error&) {
    return false;
  }
}

std::optional<MarkerLayout> layout_of_header(const TableRow& row) {
  MarkerLayout layout{.first_line = row.line + 1, .has_header = true};
  for (const std::string& cell : row.cells) {
    MarkerColumn column = read_heading(cell);
    if (const auto rival = layout.find(column.role); rival && column.role != ColumnRole::payload) {
      MarkerColumn& other = layout.columns[*rival];
      (other.is_vague && !column.is_vague ? other : column).role = ColumnRole::payload;
    }
    layout.columns.push_back(column);
  }
  if (row.cells.size() < 2 || !layout.find(ColumnRole::time) ||
      std::ranges::any_of(row.cells, is_time)) {
    return std::nullopt;
  }
  for (MarkerColumn& column : layout.columns) {
    column.unit =
        column.has_unit ? column.unit : layout.columns[*layout.find(ColumnRole::time)].unit;
  }
  // With no heading that says "name", the first column that is nothing else holds the names.
  if (const auto other = layout.find(ColumnRole::payload);
      other && !layout.find(ColumnRole::name) && !layout.find(ColumnRole::bpm)) {
    layout.columns[*other].role = ColumnRole::name;
  }
  return layout;
}

/// Name and time in either order, and an end after the time if there is a second time.
std::optional<MarkerLayout> layout_of_data(const TableRow& row) {
  MarkerLayout layout{.first_line = row.line};
  for (const std::string& cell : row.cells) {
    ColumnRole role = ColumnRole::name;
    if (is_time(cell)) {
      role = layout.find(ColumnRole::time) ? ColumnRole::end : ColumnRole::time;
    } else if (cell.empty()) {
      role = ColumnRole::payload;
    }
    layout.columns.push_back({.role = layout.find(role) ? ColumnRole::payload : role});
  }
  if (!layout.find(ColumnRole::time) || !layout.find(ColumnRole::name)) {
    return std::nullopt;
  }
  if (const auto time = *layout.find(ColumnRole::time); time + 1 == layout.columns.size()) {
    layout.columns.push_back({.role = ColumnRole::end});
  }
  return layout;
}

/// Without a header, a bad first row could pass for a title, and `1,5` for two times.
void refuse_ambiguity(std::string_view text, MarkerLayout& layout) {
  const std::size_t time = layout.find(ColumnRole::time).value();
  const auto digits = [](std::string_view cell) {
    return !cell.empty() && cell.find_first_not_of("0123456789") == std::string_view::npos;
  };
  bool could_be_decimals = false;
  bool has_point = false;
  for_each_row(text, layout.separator, [&](const TableRow& row) {
    if (row.line < layout.first_line && row.cells.size() > 1 &&
        digits(row.cell(time).substr(0, 1))) {
      layout.first_line = row.line;
    }
    could_be_decimals = could_be_decimals || (digits(row.cell(time)) && digits(row.cell(time + 1)));
    has_point =
        row.line >= layout.first_line && (row.cell(time).find('.') != std::string_view::npos ||
                                          row.cell(time + 1).find('.') != std::string_view::npos);
    return !has_point;
  });
  if (layout.separator == ',' && could_be_decimals && !has_point) {
    throw Error(
        "two whole numbers in a row could be a start and an end, or one time with a "
        "decimal comma; add a header such as 'name,start,end', or use a decimal point");
  }
}

}  // namespace

std::optional<std::size_t> MarkerLayout::find(ColumnRole role) const {
  const auto column = std::ranges::find(columns, role, &MarkerColumn::role);
  return column == columns.end() ? std::nullopt
                                 : std::optional<std::size_t>(column - columns.begin());
}

MarkerLayout find_layout(std::string_view text) {
  // A comma comes last, because beside another separator it is a decimal mark.
  for (const auto read_layout : {layout_of_header, layout_of_data}) {
    std::optional<MarkerLayout> best;
    for (const char separator : {'\t', ';', '|', ','}) {
      std::size_t rows = 0;
      for_each_row(text, separator, [&](const TableRow& row) {
        auto layout = read_layout(row);
        if (layout && (!best || layout->first_line < best->first_line)) {
          best = layout;
          best->separator = separator;
        }
        return !layout && ++rows < kMostTitleRows;
      });
    }
    if (best) {
      if (!best->has_header) {
        refuse_ambiguity(text, *best);
      }
      return *best;
    }
  }
  throw Error(
      "no cues found; a cue file has rows of name and time, such as 'sword,1.2'. "
      "If the names are numbers, add the header 'name,time'");
}

std::string with_decimal_point(std::string_view cell) {
  std::string text(cell);
  std::ranges::replace(text, ',', '.');
  return text;
}

Place parse_time_cell(std::string_view cell, double unit) {
  const std::string text = with_decimal_point(cell);
  const auto number = wire::to_number(text);
  if (number && unit == 0) {
    throw Error(fmt::format(
        "'{}' is not in seconds, going by its heading; write it as in 1.5s or 'bar 2 beat 3'",
        wire::printable(cell)));
  }
  if (number && unit < 1 && cell.size() > 4 && cell[cell.size() - 4] == ',') {
    throw Error(fmt::format("the comma in '{}' could mark thousands or decimals; remove it",
                            wire::printable(cell)));
  }
  return number ? wire::checked_song_time(*number * unit) : wire::parse_place(text);
}

}  // namespace beatd
