#pragma once

#include "formats/map_file.hpp"
#include "formats/marker_columns.hpp"

namespace beatd {

/// A table with no header may have this many lines of title.
constexpr std::size_t kMostBareTitles = 10;

struct MarkerLayout {
  Dialect dialect{};
  std::size_t first_line = 0;  ///< Of the data, below any title and header.
  MarkerColumns columns{};
  bool has_header = false;
};

/// Finds the separator and the header or, in a table with none, what each column holds. Empty if
/// no column holds times. Throws Error if the table could mean two things.
std::optional<MarkerLayout> find_layout(std::string_view text, const MapOptions& options);

}  // namespace beatd
