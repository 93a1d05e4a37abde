#pragma once

#include "formats/map_file.hpp"

namespace beatd {

/// A time signature as a file gives it, not yet checked.
struct MeterChange {
  double quarter = 0;
  double notes = 4;
  double note_value = 4;
  std::size_t line = 0;
};

/// Each change starts a bar. One that no meter can express is left out, with a warning.
MeterMap meters_from_changes(std::vector<MeterChange> changes, MapFile& map);

}  // namespace beatd
