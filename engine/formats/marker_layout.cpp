#include "formats/marker_layout.hpp"

#include <algorithm>

#include "formats/lines.hpp"

namespace beatd {
namespace {

constexpr std::size_t kMostTitleRows = 50;
constexpr std::size_t kSampledRows = 200;

bool all_digits(std::string_view cell) {
  return !cell.empty() && cell.find_first_not_of("0123456789") == std::string_view::npos;
}

/// `0010` is a row of notes or a part number.
bool is_bare_time(std::string_view cell) {
  return looks_like_time(cell) && !(cell.size() > 2 && cell[0] == '0' && all_digits(cell));
}

struct KeptRow {
  std::vector<std::string> cells;
  std::size_t line = 0;

  [[nodiscard]] std::string_view cell(std::size_t column) const {
    return TableRow{cells}.cell(column);
  }
};

/// The top of a table, as one separator splits it.
struct TableTop {
  char separator = ',';
  std::vector<KeptRow> rows{};
  std::size_t first = 0;  ///< The header, or the first row with a time.
  std::optional<MarkerColumns> header{};

  TableTop(std::string_view text, char split_at) : separator(split_at) {
    for_each_row(text, {separator, true}, [&](const TableRow& row) {
      const bool comment = row.cell(0).starts_with('#') && row.cells.size() == 1;
      if (!comment && row.cell(0) != "\\") {
        rows.push_back({{row.cells.begin(), row.cells.end()}, row.line});
      }
      return rows.size() < kSampledRows;
    });
  }

  [[nodiscard]] std::span<const KeptRow> data() const { return std::span(rows).subspan(first); }

  /// Whether every cell of a column that is not empty passes.
  template <class Test>
  [[nodiscard]] bool all(std::size_t column, Test test) const {
    return std::ranges::all_of(data(), [&](const KeptRow& row) {
      return row.cell(column).empty() || test(row.cell(column));
    });
  }

  [[nodiscard]] bool holds_times(std::size_t column) const {
    int balance = 0;
    for (const KeptRow& row : data()) {
      balance += row.cell(column).empty() ? 0 : is_bare_time(row.cell(column)) ? 3 : -2;
    }
    return balance > 0;
  }

  /// Whether any of them says by its form that it is a time, as `1:06` and `2s` do.
  [[nodiscard]] bool spells_times(std::size_t column) const {
    return !all(column, [](std::string_view cell) {
      return !looks_like_time(cell) || words::to_number(with_decimal_point(cell));
    });
  }

  /// Sonic Visualiser writes nine decimals, and Audacity six.
  [[nodiscard]] bool has_decimals(std::size_t column, std::size_t count) const {
    return holds_times(column) && all(column, [&](std::string_view cell) {
             return cell.size() > count && cell.find_last_of(".,") == cell.size() - count - 1;
           });
  }

  [[nodiscard]] bool numbers_its_rows() const {
    double number = words::to_number(data().front().cell(0)).value_or(2) - 1;
    return data().size() > 1 && number <= 0 && all(0, [&](std::string_view cell) {
             number += 1;
             return all_digits(cell.substr(0, cell.size() - (cell.ends_with('.') ? 1 : 0))) &&
                    words::to_number(cell) == number;
           });
  }

  /// How many rows have more than one cell, and a time among them.
  [[nodiscard]] std::ptrdiff_t split_rows() const {
    return std::ranges::count_if(rows, [](const KeptRow& row) {
      return row.cells.size() > 1 && std::ranges::any_of(row.cells, looks_like_time);
    });
  }
};

/// The last row of headings above the data: a title such as "Start" comes before it.
bool find_header(TableTop& top, std::string_view time_column) {
  for (std::size_t index = 0; index < std::min(top.rows.size(), kMostTitleRows); ++index) {
    const auto& cells = top.rows[index].cells;
    // `start,0.5` is one cell to another separator, and no heading.
    const bool unsplit =
        cells.size() == 1 && cells[0].find_first_of("0123456789") != std::string::npos;
    auto columns = unsplit ? std::nullopt : columns_of_header(cells, time_column);
    if (columns && (!top.header || columns->size() > top.header->size())) {
      top.header = std::move(columns);
      top.first = index;
    } else if (top.header && std::ranges::any_of(cells, looks_like_time)) {
      break;
    }
  }
  return top.header && (top.header->size() > 1 || top.all(1, [](auto /*cell*/) { return false; }));
}

/// Premiere translates its headings, but keeps their order.
std::optional<MarkerLayout> premiere_layout(const TableTop& top) {
  using enum ColumnRole;
  if (top.rows.size() < 2 || top.rows[0].cells.size() != 6 || is_timecode(top.rows[1].cell(1)) ||
      std::ranges::any_of(top.rows[0].cells, looks_like_time) ||
      std::ranges::count_if(std::array{2U, 3U, 4U}, [&](auto column) {
        return is_timecode(top.rows[1].cell(column));
      }) < 3) {
    return std::nullopt;
  }
  MarkerLayout layout{{top.separator}, top.rows[1].line, {}, true};
  for (const ColumnRole role : {name, payload, time, end, duration, payload}) {
    layout.columns.push_back({role, top.rows[0].cells[layout.columns.size()]});
  }
  return layout;
}

/// The columns that hold times. A title may hold a number too, so the data starts where the first
/// of them does.
std::vector<std::size_t> find_times(TableTop& top, std::size_t width) {
  const auto starts_at = [&](auto test) {
    top.first = static_cast<std::size_t>(std::ranges::find_if(top.rows, test) - top.rows.begin());
  };
  starts_at([](const KeptRow& row) { return std::ranges::any_of(row.cells, looks_like_time); });
  std::vector<std::size_t> times;
  for (std::size_t column = 0; column < width && top.first < kMostBareTitles; ++column) {
    if (top.holds_times(column) && times.emplace_back(column) == times.front()) {
      // A cell that begins like a time is a mistake to report, not a title.
      starts_at([&](const KeptRow& row) {
        return looks_like_time(row.cell(column)) ||
               (row.cells.size() > 1 && all_digits(row.cell(column).substr(0, 1)));
      });
    }
  }
  return times;
}

/// Throws unless the only plausible reading is a time, or a start and an end.
void check_one_reading(const TableTop& top, const std::vector<std::size_t>& times, bool has_names,
                       bool has_unit) {
  const std::size_t time = times.front();
  if (top.first > 0 && top.rows[top.first - 1].cells.size() > std::max<std::size_t>(time, 1) &&
      (times.size() > 1 || !top.spells_times(time))) {
    throw LineError(
        "this row has no time, and none of its headings names one; call that column 'time', or "
        "name it with --time-column",
        top.rows[top.first - 1].line);
  }
  const auto doubt = [&](bool holds, const char* what) {
    if (holds) {
      throw LineError(std::string(what) + "; add a header such as 'name,start,end'",
                      top.data().front().line);
    }
  };
  const bool whole = top.all(time, all_digits);
  doubt(time == 0 && top.numbers_its_rows() && (times.size() > 1 || !has_unit),
        "the first numbers could be times or the numbers of the rows");
  doubt(times.size() > 2 || times.back() > time + 1, "several columns could hold the times");
  doubt(times.size() == 2 && top.separator == ',' && whole && top.all(time + 1, all_digits),
        "two whole numbers in a row could be a start and an end, or one time with a decimal comma");
  doubt(times.size() == 2 && !has_names && !top.has_decimals(time + 1, 6) &&
            !top.has_decimals(time + 1, 9),
        "the second number in a row could be an end or a name");
  doubt(!has_names && whole && !has_unit, "whole numbers with no names need not be times");
}

std::optional<MarkerLayout> layout_of_data(TableTop& top, const MapOptions& options) {
  using enum ColumnRole;
  std::size_t width = 0;
  for (const KeptRow& row : top.rows) {
    width = std::max(width, row.cells.size());
  }
  std::vector<std::size_t> times = find_times(top, width);
  if (times.empty() || top.data().empty()) {
    return std::nullopt;
  }
  MarkerLayout layout{{top.separator}, top.data().front().line, MarkerColumns(width + 2)};
  MarkerColumns& columns = layout.columns;
  std::size_t names = 0;
  if (times[0] == 0 && top.has_decimals(0, 9) && !top.has_decimals(1, 9)) {
    // Sonic Visualiser: time, then any value, duration and level, then the label.
    names = times.size() > 1 && times[1] == 1 ? width - 1 : 1;
    columns[1].heading = names > 1 ? "value" : "";
    columns[2].role = names > 2 && top.has_decimals(2, 9) ? duration : payload;
    times = {0};
  } else if (times[0] == 0 && top.has_decimals(0, 6) && top.has_decimals(1, 6)) {
    names = 2;  // Audacity, whose labels may be numbers.
    times = {0, 1};
  } else {
    if (times.size() > 1 && times[0] == 0 && top.numbers_its_rows() && top.spells_times(times[1])) {
      times.erase(times.begin());
      names = 1;
    }
    while (names < width && (std::ranges::count(times, names) > 0 ||
                             top.all(names, [](auto /*cell*/) { return false; }))) {
      ++names;
    }
    check_one_reading(top, times, names < width, options.scale.unit != TimeUnit::unstated);
  }
  columns[names].role = name;
  columns[times[0]].role = time;
  // Rows further down may have a name or an end that none of these has.
  const bool may_end = times.size() > 1 || (names < times[0] && times[0] + 1 == width);
  columns[times[0] + 1].role = may_end ? end : columns[times[0] + 1].role;
  columns.resize(std::max({width, names + 1, may_end ? times[0] + 2 : 0}));
  return layout;
}

/// `a,5|1` and `a,00;00;01;02` are not split inside their times.
TableTop& best_split(std::vector<TableTop>& tops) {
  const auto inside_times = [&](char separator) {
    return std::ranges::all_of(tops.back().rows, [&](const KeptRow& row) {
      return std::ranges::all_of(row.cells, [&](const std::string& cell) {
        return !cell.contains(separator) || (looks_like_time(cell) && row.cells.size() > 1);
      });
    });
  };
  return *std::ranges::max_element(tops, {}, [&](const TableTop& top) {
    return top.separator == ','                                   ? top.split_rows()
           : top.separator != '\t' && inside_times(top.separator) ? -1
                                                                  : 2 * top.split_rows();
  });
}

/// Audacity, Audition and Sonic Visualiser write quotes as they are. A spreadsheet that quotes
/// everything also quotes the times.
bool has_literal_quotes(std::string_view text, const MarkerLayout& layout) {
  const std::size_t time = layout.columns.find(ColumnRole::time).value();
  bool literal =
      layout.dialect.separator == '\t' &&
      (layout.has_header ? layout.columns.find(ColumnRole::time_format).has_value() : time == 0);
  for_each_row(literal ? text : "", {'\t', false}, [&](const TableRow& row) {
    literal = !row.cell(time).starts_with('"');
    return row.line < layout.first_line;
  });
  return literal;
}

}  // namespace

std::optional<MarkerLayout> find_layout(std::string_view text, const MapOptions& options) {
  // A comma comes last, because beside another separator it is a decimal mark.
  std::vector<TableTop> tops;
  for (const char separator : {'\t', ';', '|', ','}) {
    tops.emplace_back(text, separator);
  }
  const TableTop* headed = nullptr;
  for (TableTop& top : tops) {
    if (find_header(top, options.time_column) &&
        (headed == nullptr || top.header->size() > headed->header->size())) {
      headed = &top;
    }
  }
  std::optional<MarkerLayout> layout;
  if (options.time_column.empty() &&
      (headed == nullptr ||
       (!headed->header->find(ColumnRole::end) && !headed->header->find(ColumnRole::duration)))) {
    layout = premiere_layout(headed != nullptr ? *headed : best_split(tops));
  }
  if (!layout && headed != nullptr) {
    layout = {{headed->separator}, headed->data().front().line + 1, *headed->header, true};
  } else if (!layout && !options.time_column.empty()) {
    throw Error("no heading is '" + words::printable(options.time_column) +
                "', as --time-column says");
  } else if (!layout) {
    layout = layout_of_data(best_split(tops), options);
  }
  if (layout) {
    layout->dialect.quotes = !has_literal_quotes(text, *layout);
  }
  return layout;
}

}  // namespace beatd
