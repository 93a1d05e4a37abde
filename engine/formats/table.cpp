#include "formats/table.hpp"

#include <csv.h>

#include <vector>

#include "beatd/words/text.hpp"

namespace beatd {
namespace {

/// Without spaces of any kind that a keyboard or a web page leaves.
std::string_view trim_cell(std::string_view cell) {
  for (std::size_t size = 0; size != cell.size();) {
    size = cell.size();
    cell = words::trim(cell);
    for (const std::string_view space : {"\u00A0", "\u3000", "\u200B", "\uFEFF"}) {
      cell.remove_prefix(cell.starts_with(space) ? space.size() : 0);
      cell.remove_suffix(cell.ends_with(space) ? space.size() : 0);
    }
  }
  return cell;
}

/// Is fed a line at a time, to count lines and to keep exceptions out of the C library.
class RowParser {
 public:
  explicit RowParser(Dialect dialect) : dialect_(dialect) { start(); }
  ~RowParser() { csv_free(&parser_); }
  RowParser(const RowParser&) = delete;
  RowParser& operator=(const RowParser&) = delete;

  /// False if the line breaks the rules of quoting; the row so far is then forgotten.
  bool feed(std::string_view line) {
    if (complete_) {
      clear();
    }
    if (csv_parse(&parser_, line.data(), line.size(), add_cell, end_row, this) == line.size() &&
        csv_parse(&parser_, "\n", 1, add_cell, end_row, this) == 1) {
      return true;
    }
    csv_free(&parser_);
    start();
    return false;
  }

  [[nodiscard]] bool complete() const { return complete_; }
  [[nodiscard]] std::span<const std::string> cells() const { return {cells_.data(), used_}; }

 private:
  void start() {
    csv_init(&parser_, CSV_REPALL_NL | (dialect_.quotes ? CSV_STRICT : 0));
    csv_set_delim(&parser_, static_cast<unsigned char>(dialect_.separator));
    csv_set_quote(&parser_, dialect_.quotes ? '"' : 0xFF);  // No byte of UTF-8 is FF.
    csv_set_space_func(&parser_, [](unsigned char c) { return c == ' ' ? 1 : 0; });
    csv_set_blk_size(&parser_, 65'536);
    clear();
  }

  void clear() {
    filled_ = used_ = 0;
    complete_ = false;
  }

  static void add_cell(void* data, std::size_t size, void* self) {
    auto& row = *static_cast<RowParser*>(self);
    // Cells past the limit share one place, which is enough for the row to be refused.
    row.filled_ = std::min(row.filled_, kMostColumns);
    row.cells_.resize(std::max(row.cells_.size(), row.filled_ + 1));
    std::string& cell = row.cells_[row.filled_++];
    cell = trim_cell({static_cast<const char*>(data), size});
    row.used_ = cell.empty() ? row.used_ : row.filled_;
  }

  static void end_row(int /*terminator*/, void* self) {
    static_cast<RowParser*>(self)->complete_ = true;
  }

  Dialect dialect_;
  csv_parser parser_{};
  std::vector<std::string> cells_;
  std::size_t filled_ = 0;
  std::size_t used_ = 0;  ///< Up to the last cell that is not empty.
  bool complete_ = false;
};

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

}  // namespace

std::size_t for_each_row(std::string_view text, Dialect dialect,
                         const std::function<bool(const TableRow&)>& visit) {
  RowParser parser(dialect);
  RowParser literal({dialect.separator, false});
  for (std::size_t line = 1; !text.empty();) {
    std::string_view rest = text;
    std::size_t lines = 1;
    bool valid = parser.feed(take_line(rest));
    for (; valid && !parser.complete(); ++lines) {
      if (rest.empty()) {
        return line;
      }
      valid = parser.feed(take_line(rest));
    }
    if (valid) {
      text = rest;
    } else {
      literal.feed(take_line(text));
    }
    const auto cells = (valid ? parser : literal).cells();
    if (!cells.empty() && !visit({cells, line})) {
      return 0;
    }
    line += valid ? lines : 1;
  }
  return 0;
}

}  // namespace beatd
