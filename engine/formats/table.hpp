#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace beatd {

constexpr std::size_t kMostColumns = 1000;

struct TableRow {
  std::span<const std::string> cells;  ///< Trimmed, without the empty ones at the end.
  std::size_t line = 0;                ///< Where it starts, from 1.

  [[nodiscard]] std::string_view cell(std::size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : std::string_view{};
  }
};

struct Dialect {
  char separator = ',';
  bool quotes = true;  ///< If not, a quote is a character like any other.
};

/// Calls `visit` for each row of CSV text that is not empty, until it returns false. In a line
/// whose quotes break the rules of CSV they are taken as plain characters. Returns the line of a
/// quote that is never closed, or 0.
std::size_t for_each_row(std::string_view text, Dialect dialect,
                         const std::function<bool(const TableRow&)>& visit);

}  // namespace beatd
