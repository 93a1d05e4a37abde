#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace beatd {

struct TableRow {
  std::span<const std::string> cells;  ///< Trimmed, without the empty ones at the end.
  std::size_t line = 0;                ///< Where it starts, from 1.

  [[nodiscard]] std::string_view cell(std::size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : std::string_view{};
  }
};

/// Calls `visit` for each row of CSV text that is not empty, until it returns false.
/// Returns the line of a quote that is never closed, or 0.
std::size_t for_each_row(std::string_view text, char separator,
                         const std::function<bool(const TableRow&)>& visit);

}  // namespace beatd
