#pragma once

#include "formats/map_file.hpp"
#include "import/file_names.hpp"

namespace beatd {

struct StemFile {
  std::string name;  ///< Empty if it is the whole song.
  std::filesystem::path path;
};

/// The audio that goes with a chart: the stems of a Clone Hero folder, what it names, or the song
/// of the same name.
std::vector<StemFile> find_audio_of(const MapFile& chart, Listings& listings);
/// Says that it has none. Throws Error if it names a file that may not be read.
std::string missing_audio_of(const MapFile& chart);

/// Gives a notes.chart or notes.mid the delay, title, artist and preview of the song.ini beside it.
/// Throws Error.
void apply_song_ini(MapFile& chart, const std::string& encoding, Listings& listings);

/// Moves a chart for an MP3 by the silence that its game plays first, and beatd does not.
void apply_mp3_delay(MapFile& chart, const std::filesystem::path& audio);

}  // namespace beatd
