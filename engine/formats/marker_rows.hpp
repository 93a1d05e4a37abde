#pragma once

#include "formats/map_file.hpp"
#include "formats/marker_columns.hpp"

namespace beatd {

/// Turns the rows of any table into marks. Throws LineError.
class MarkerRows {
 public:
  MarkerRows(MarkerColumns columns, const MapOptions& options, MapFile& map);

  void read(const TableRow& row);
  /// Checks what only the whole table can show.
  void finish();

 private:
  void read_marks(const TableRow& row);
  [[nodiscard]] TimeScale scale_of(const TableRow& row) const;
  [[nodiscard]] MarkPlace place_in(const TableRow& row, std::size_t column, TimeScale scale) const;
  void check_rival(const TableRow& row, std::size_t column, const TimeScale& scale,
                   const CueMark& cue) const;
  /// Which columns and unit were chosen, in words.
  [[nodiscard]] std::string reading() const;
  void read_extent(const TableRow& row, const TimeScale& scale, CueMark& cue);

  MarkerColumns columns_;
  const MapOptions& options_;
  MapFile& map_;
  std::size_t time_;
  std::optional<std::size_t> format_;
  std::optional<std::size_t> end_;
  std::optional<std::size_t> duration_;
  std::size_t widest_ = 0;
  bool all_plain_ = true;  ///< Every time so far is a plain number.
  /// No unit is stated and every time so far is a whole number, so they may not be seconds.
  bool unit_in_doubt_;
  std::optional<LineError> first_fault_;  ///< Of those that were forgiven.
};

}  // namespace beatd
