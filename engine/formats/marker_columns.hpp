#pragma once

#include <optional>
#include <vector>

#include "formats/table.hpp"
#include "formats/time_cell.hpp"

namespace beatd {

/// A `rest` is the seconds or the beat that go with the minutes or the bar before it. A `rival` is
/// payload whose heading could also be that of the time.
enum class ColumnRole {
  name,
  time,
  beat,
  rest,
  end,
  duration,
  time_format,
  bpm,
  meter,
  ramp,
  rival,
  payload
};

struct MarkerColumn {
  ColumnRole role = ColumnRole::payload;
  std::string heading{};
  TimeUnit unit = TimeUnit::unstated;
  int rank = 0;  ///< Of two headings for one role, the plainer ranks higher and wins.
};

/// Which column of a marker table holds what.
struct MarkerColumns : std::vector<MarkerColumn> {
  using vector::vector;

  [[nodiscard]] std::optional<std::size_t> find(ColumnRole role) const;
  /// By its heading or its number, for a message.
  [[nodiscard]] std::string called(std::size_t column) const;
};

/// Empty unless the cells are headings, and one of them is that of a time: `time_column`, if given.
std::optional<MarkerColumns> columns_of_header(std::span<const std::string> cells,
                                               std::string_view time_column);

}  // namespace beatd
