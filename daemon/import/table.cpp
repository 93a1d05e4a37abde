#include "import/table.hpp"

#include <csv.h>

#include <memory>
#include <vector>

#include "beatd/wire/text.hpp"

namespace beatd {
namespace {

struct RowBuilder {
  std::vector<std::string> cells;
  std::size_t filled = 0;
  std::size_t used = 0;  ///< Up to the last cell that is not empty.
  bool complete = false;

  static void add_cell(void* data, std::size_t size, void* self) {
    auto& row = *static_cast<RowBuilder*>(self);
    row.cells.resize(std::max(row.cells.size(), row.filled + 1));
    std::string& cell = row.cells[row.filled++];
    cell = wire::trim({static_cast<const char*>(data), size});
    row.used = cell.empty() ? row.used : row.filled;
  }

  static void end_row(int /*terminator*/, void* self) {
    static_cast<RowBuilder*>(self)->complete = true;
  }
};

}  // namespace

std::size_t for_each_row(std::string_view text, char separator,
                         const std::function<bool(const TableRow&)>& visit) {
  csv_parser parser{};
  csv_init(&parser, CSV_REPALL_NL);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> cleanup(&parser, csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  csv_set_space_func(&parser, [](unsigned char c) { return c == ' ' ? 1 : 0; });

  // Fed a line at a time, to count lines and to keep exceptions out of the C library.
  RowBuilder row;
  std::size_t first_line = 1;
  for (std::size_t line = 1; !text.empty(); ++line) {
    const std::string_view piece = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), piece.size() + 1));
    csv_parse(&parser, piece.data(), piece.size(), RowBuilder::add_cell, RowBuilder::end_row, &row);
    csv_parse(&parser, "\n", 1, RowBuilder::add_cell, RowBuilder::end_row, &row);
    if (row.complete) {
      if (row.used > 0 && !visit({std::span(row.cells).first(row.used), first_line})) {
        return 0;
      }
      row.filled = row.used = 0;
      row.complete = false;
      first_line = line + 1;
    } else if (text.empty()) {
      return first_line;
    }
  }
  return 0;
}

}  // namespace beatd
