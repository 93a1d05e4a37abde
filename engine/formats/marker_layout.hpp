#pragma once

#include "formats/marker_columns.hpp"

namespace beatd {

struct MarkerLayout {
  Dialect dialect{};
  std::size_t first_line = 0;  ///< Of the data, below any title and header.
  MarkerColumns columns{};
  bool has_header = false;
  /// A row that could be data with a bad time, and was taken for a title or header; or 0.
  std::size_t doubtful_line = 0;
};

/// Finds the separator and the header or, in a table with none, what each column holds. Empty if
/// no row has a time. Throws Error if the table could mean two things.
std::optional<MarkerLayout> find_layout(std::string_view text);

}  // namespace beatd
