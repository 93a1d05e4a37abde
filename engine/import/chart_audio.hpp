#pragma once

#include "formats/map_file.hpp"

namespace beatd {

struct StemFile {
  std::string name;  ///< Empty if it is the whole song.
  std::filesystem::path path;
};

/// The audio that goes with a chart: what it names, the stems of a Clone Hero folder, or the song
/// of the same name. Letter case does not matter, since most charts are made on Windows.
std::vector<StemFile> find_audio_of(const MapFile& chart);

/// Moves a notes.chart or notes.mid by the `delay` in the song.ini beside it. Throws Error.
void apply_song_ini(MapFile& chart);

}  // namespace beatd
