#pragma once

#include <array>
#include <optional>
#include <vector>

#include "beatd/score.hpp"
#include "import/table.hpp"

namespace beatd {

enum class ColumnRole { name, time, end, duration, bpm, meter, ramp, payload };

struct MarkerColumn {
  ColumnRole role = ColumnRole::payload;
  std::string heading{};
  double unit = 1;  ///< Seconds in a plain number; 0 for a unit such as beats or frames.
  bool has_unit = false;
  bool is_vague = false;  ///< Its heading could mean something else, so a plainer one wins.
};

/// Which column of a marker table holds what.
struct MarkerLayout {
  char separator = ',';
  std::size_t first_line = 0;  ///< Of the data, below any title and header.
  std::vector<MarkerColumn> columns{};
  bool has_header = false;

  [[nodiscard]] std::optional<std::size_t> find(ColumnRole role) const;
};

/// Finds the separator and the header, or the first row of a table with none. Throws Error.
MarkerLayout find_layout(std::string_view text);

/// A time cell: a plain number with a decimal point or comma, or anything parse_place() takes.
/// Throws Error.
Place parse_time_cell(std::string_view cell, double unit);

/// `1,5` as `1.5`.
std::string with_decimal_point(std::string_view cell);

}  // namespace beatd
