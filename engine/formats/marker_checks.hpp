#pragma once

#include "formats/map_file.hpp"
#include "formats/marker_columns.hpp"

/// Whether a table may mean something else than its cells were read as.
namespace beatd {

bool is_total(std::string_view name);
/// Whether both are on the clock, and further apart than rounding explains.
bool are_other_times(const MarkPlace& one, const MarkPlace& other);
/// Says that another column could be the time as well.
std::string two_times(const MarkerColumns& columns, std::size_t rival);

// These judge a whole table, which has at least one cue. The last two throw LineError.
/// A last row named Total is one if its time is the sum of the others.
void drop_total(MapFile& map);
/// On a lighting desk "Time" and "In" are fades. So plain numbers are not surely the times if
/// another column has times on the clock that differ from them, and never go back.
void doubt_plain_times(const MarkerColumns& columns, const MapOptions& options, const MapFile& map);
/// Whole numbers far past the song's end are hardly seconds.
void doubt_seconds(const MapOptions& options, MapFile& map);

}  // namespace beatd
