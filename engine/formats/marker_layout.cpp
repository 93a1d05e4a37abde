#include "formats/marker_layout.hpp"

#include <algorithm>

#include "formats/lines.hpp"

namespace beatd {
namespace {

constexpr std::size_t kMostTitleRows = 50;
constexpr std::size_t kSampledRows = 200;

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

  template <class Test>
  [[nodiscard]] bool all(Test test) const {
    return std::ranges::all_of(data(), test);
  }

  [[nodiscard]] bool holds_times(std::size_t column) const {
    int balance = 0;
    for (const KeptRow& row : data()) {
      balance += row.cell(column).empty() ? 0 : looks_like_time(row.cell(column)) ? 3 : -2;
    }
    return balance > 0;
  }

  /// How many rows have more than one cell, and a time among them.
  [[nodiscard]] std::ptrdiff_t split_rows() const {
    return std::ranges::count_if(rows, [](const KeptRow& row) {
      return row.cells.size() > 1 && std::ranges::any_of(row.cells, looks_like_time);
    });
  }
};

bool all_digits(std::string_view cell) {
  return !cell.empty() && cell.find_first_not_of("0123456789") == std::string_view::npos;
}

std::size_t decimals(std::string_view cell) {
  const auto mark = cell.find_last_of(".,");
  return mark == std::string_view::npos ? 0 : cell.size() - mark - 1;
}

/// The last row of headings above the data: a title such as "Start" comes before it.
bool find_header(TableTop& top) {
  for (std::size_t index = 0; index < std::min(top.rows.size(), kMostTitleRows); ++index) {
    const auto& cells = top.rows[index].cells;
    // `start,0.5` is one cell to another separator, and no heading.
    const bool unsplit =
        cells.size() == 1 && cells[0].find_first_of("0123456789") != std::string::npos;
    auto columns = unsplit ? std::nullopt : columns_of_header(cells);
    if (columns && (!top.header || columns->size() > top.header->size())) {
      top.header = std::move(columns);
      top.first = index;
    } else if (top.header && std::ranges::any_of(cells, looks_like_time)) {
      break;
    }
  }
  return top.header && (top.header->size() > 1 ||
                        top.all([](const KeptRow& row) { return row.cells.size() == 1; }));
}

/// A title may hold a number too, so the data starts where the main time column does.
std::optional<std::size_t> find_time_column(TableTop& top) {
  std::size_t widest = 0;
  for (const KeptRow& row : top.rows) {
    widest = std::max(widest, row.cells.size());
  }
  top.first = 0;
  while (top.first < top.rows.size() &&
         std::ranges::none_of(top.rows[top.first].cells, looks_like_time)) {
    ++top.first;
  }
  for (std::size_t column = 0; column < widest && top.first < kMostTitleRows; ++column) {
    if (top.holds_times(column)) {
      // A cell that begins like a time is a mistake to report, not a title.
      top.first = static_cast<std::size_t>(
          std::ranges::find_if(top.rows,
                               [&](const KeptRow& row) {
                                 return looks_like_time(row.cell(column)) ||
                                        (row.cells.size() > 1 &&
                                         all_digits(row.cell(column).substr(0, 1)));
                               }) -
          top.rows.begin());
      return column;
    }
  }
  return std::nullopt;
}

[[noreturn]] void ask_for_header(const TableTop& top, const std::string& doubt) {
  throw LineError(doubt + "; add a header such as 'name,start,end'", top.data().front().line);
}

/// Sonic Visualiser writes nine decimals, and Audacity six.
bool written_with(const TableTop& top, std::size_t column, std::size_t count) {
  return top.all([&](const KeptRow& row) { return decimals(row.cell(column)) == count; });
}

/// Whether the numbers after the times are ends, and not labels that are numbers.
bool second_is_end(const TableTop& top, std::size_t time, bool has_other_names) {
  const auto whole_numbers = [&](const KeptRow& row) {
    return all_digits(row.cell(time)) &&
           (all_digits(row.cell(time + 1)) || row.cell(time + 1).empty());
  };
  if (top.separator == ',' && top.all(whole_numbers)) {
    ask_for_header(top,
                   "two whole numbers in a row could be a start and an end, or one time with "
                   "a decimal comma");
  }
  if (has_other_names || written_with(top, time + 1, 6) || written_with(top, time + 1, 9)) {
    return true;
  }
  if (!written_with(top, time, 9)) {
    ask_for_header(top, "the second number in a row could be an end or a name");
  }
  return false;
}

void refuse_row_numbers(const TableTop& top, std::size_t time) {
  const auto first = words::to_number(top.data().front().cell(time));
  double next = first.value_or(0);
  if (time == 0 && top.data().size() > 1 && next <= 1 && top.all([&](const KeptRow& row) {
        return all_digits(row.cell(time)) && words::to_number(row.cell(time)) == next++;
      })) {
    ask_for_header(top, "the first numbers could be times or the numbers of the rows");
  }
}

MarkerLayout layout_of_data(const TableTop& top, std::size_t time) {
  MarkerLayout layout{.dialect = {top.separator}, .first_line = top.data().front().line};
  std::size_t width = time + 1;
  for (const KeptRow& row : top.data()) {
    width = std::max(width, row.cells.size());
  }
  MarkerColumns& columns = layout.columns;
  columns.resize(width);
  if (const KeptRow* above = top.first > 0 ? &top.rows[top.first - 1] : nullptr;
      above != nullptr && above->cells.size() > std::max<std::size_t>(time, 1)) {
    // A header in words that are not known still names payloads and units.
    layout.doubtful_line = above->line;
    for (std::size_t column = 0; column < width; ++column) {
      columns[column] = read_heading(above->cell(column));
      columns[column].role = ColumnRole::payload;
    }
  }
  columns[time].role = ColumnRole::time;

  // Premiere, in any language: name, description, in, out, duration.
  if (time == 2 && top.holds_times(3) && top.holds_times(4) && layout.doubtful_line != 0) {
    columns[0].role = ColumnRole::name;
    columns[3].role = ColumnRole::end;
    columns[4].role = ColumnRole::duration;
    layout.doubtful_line = 0;
    return layout;
  }
  std::optional<std::size_t> words;
  std::optional<std::size_t> second;
  for (std::size_t column = width; column-- > 0;) {
    const bool empty = top.all([&](const KeptRow& row) { return row.cell(column).empty(); });
    if (column != time && !empty) {
      (top.holds_times(column) && column > time ? second : words) = column;
    }
  }
  if (second == time + 1 && width > time + 2 && written_with(top, time, 9) &&
      !written_with(top, time + 1, 9)) {
    // Sonic Visualiser: time, value, any duration and level, label.
    columns[*second].heading = "value";
    if (written_with(top, time + 2, 9)) {
      columns[time + 2].role = ColumnRole::duration;
    }
    second = width - 1;
  } else if (second) {
    refuse_row_numbers(top, time);
    if (layout.doubtful_line != 0) {
      ask_for_header(top, "the headings do not tell whether the second time is an end or a length");
    }
    const bool ends = *second != time + 1 || second_is_end(top, time, words || width > time + 2);
    columns[*second].role = ends ? ColumnRole::end : ColumnRole::name;
  }
  // Rows further down may have a cell that none of these has.
  if (words) {
    columns[*words].role = ColumnRole::name;
  } else if (!columns.find(ColumnRole::name)) {
    columns.resize(std::max(width, second.value_or(time) + 2));
    columns[second.value_or(time) + 1].role = ColumnRole::name;
  }
  if (!second && time > 0 && time + 1 == columns.size()) {
    columns.push_back({.role = ColumnRole::end});
  }
  return layout;
}

/// Audacity, Audition and Sonic Visualiser write quotes as they are. A spreadsheet that quotes
/// everything also quotes the times.
bool has_literal_quotes(std::string_view text, const MarkerLayout& layout, bool has_header) {
  const std::size_t time = layout.columns.find(ColumnRole::time).value();
  bool literal =
      layout.dialect.separator == '\t' &&
      (has_header ? layout.columns.find(ColumnRole::time_format).has_value() : time == 0);
  for_each_row(literal ? text : "", {'\t', false}, [&](const TableRow& row) {
    literal = !row.cell(time).starts_with('"');
    return row.line < layout.first_line;
  });
  return literal;
}

}  // namespace

std::optional<MarkerLayout> find_layout(std::string_view text) {
  // A comma comes last, because beside another separator it is a decimal mark.
  std::vector<TableTop> tops;
  for (const char separator : {'\t', ';', '|', ','}) {
    tops.emplace_back(text, separator);
  }
  const TableTop* headed = nullptr;
  for (TableTop& top : tops) {
    if (find_header(top) && (headed == nullptr || top.header->size() > headed->header->size())) {
      headed = &top;
    }
  }
  std::optional<MarkerLayout> layout;
  if (headed != nullptr) {
    layout = {{headed->separator}, headed->data().front().line + 1, *headed->header, true};
    // Premiere, in a language of which only some words are known.
    if (MarkerColumns& columns = layout->columns;
        columns.size() > 4 && columns.find(ColumnRole::time) == 2 &&
        !columns.find(ColumnRole::end) && !columns.find(ColumnRole::duration) &&
        headed->data().size() > 1 && std::ranges::all_of(std::array{3U, 4U}, [&](auto column) {
          return is_timecode(headed->data()[1].cell(column));
        })) {
      columns[3].role = ColumnRole::end;
      columns[4].role = ColumnRole::duration;
    }
  } else {
    // `a,5|1` and `a,00;00;01;02` are not split inside their times.
    const auto inside_times = [&](const TableTop& top) {
      return top.separator != '\t' && top.separator != ',' &&
             std::ranges::all_of(tops.back().rows, [&](const KeptRow& row) {
               return std::ranges::all_of(row.cells, [&](const std::string& cell) {
                 return cell.find(top.separator) == std::string::npos ||
                        (looks_like_time(cell) && row.cells.size() > 1);
               });
             });
    };
    TableTop& best = *std::ranges::max_element(tops, {}, [&](const TableTop& top) {
      return inside_times(top) ? -1 : top.split_rows() * (top.separator == ',' ? 1 : 2);
    });
    if (const auto time = find_time_column(best)) {
      layout = layout_of_data(best, *time);
    }
  }
  if (layout) {
    layout->dialect.quotes = !has_literal_quotes(text, *layout, headed != nullptr);
  }
  return layout;
}

}  // namespace beatd
