#pragma once

#include <istream>

#include "formats/map_file.hpp"

/// One reader for each format. They open no files, and throw Error or LineError.
namespace beatd {

/// Tells the format by its signature, and takes a table for what has none. A format that is not
/// read is named in the error, and so is a map that gives nothing.
MapFile read_map_bytes(std::string_view bytes, const MapOptions& options);

// These take UTF-8 with LF line ends.
MapFile read_marker_table(std::string_view text, const MapOptions& options);
MapFile read_json_table(std::string_view text, const MapOptions& options);
MapFile read_pro_tools(std::string_view text, const MapOptions& options);
MapFile read_osu(std::string_view text, const MapOptions& options);
MapFile read_stepmania(std::string_view text, const MapOptions& options);
MapFile read_chart(std::string_view text, const MapOptions& options);
MapFile read_reaper_project(std::string_view text, const MapOptions& options);
MapFile read_edl(std::string_view text, const MapOptions& options);
MapFile read_subtitles(std::string_view text, const MapOptions& options);
MapFile read_lyrics(std::string_view text, const MapOptions& options);
MapFile read_cue_sheet(std::string_view text, const MapOptions& options);
MapFile read_beat_list(std::string_view text, const MapOptions& options);
bool looks_like_beat_list(std::string_view text);
/// Of two or more beats in order, and the indices of those that start bars.
Timing timing_of_beats(std::span<const double> seconds, std::span<const std::size_t> downbeats,
                       MapFile& map);

/// Makes points of Resolve's markers of one frame, and asks where its timeline starts.
void finish_resolve_markers(const MapOptions& options, MapFile& map);

MapFile read_midi(std::string_view bytes, const MapOptions& options);
/// Of XML, gzipped or not. Any other document than a Live set is named in the error.
MapFile read_live_set(std::string_view bytes, const MapOptions& options);
/// The markers, loop and tempo of a WAV or AIFF; nothing for any other file. Damage is a warning,
/// since the audio may still play.
MapFile read_audio_chunks(std::istream& file, SampleRate rate, const MapOptions& options);

/// A tempo that an audio file states for itself. Empty, with a warning, if it is implausible.
std::optional<double> tagged_tempo(std::string_view bpm, MapFile& map);
/// Takes a loop, or warns likewise.
void take_tagged_loop(Region loop, MapFile& map);

}  // namespace beatd
