#pragma once

#include <istream>

#include "formats/map_file.hpp"

/// One reader for each format. They open no files, and throw Error or LineError.
namespace beatd {

/// Tells the format by content. Only a beat list, which has no signature, is helped by its name.
MapFile read_map_bytes(std::string_view bytes, const MapOptions& options,
                       bool named_as_beats = false);

// These take UTF-8 with LF line ends.
MapFile read_marker_table(std::string_view text, const MapOptions& options);
MapFile read_json_table(std::string_view text, const MapOptions& options);
MapFile read_pro_tools(std::string_view text, const MapOptions& options);
MapFile read_osu(std::string_view text, const MapOptions& options);
MapFile read_stepmania(std::string_view text, const MapOptions& options);
MapFile read_chart(std::string_view text, const MapOptions& options);
MapFile read_beat_list(std::string_view text, const MapOptions& options);
bool looks_like_beat_list(std::string_view text);
/// Of two or more beats in order, and the indices of those that start bars.
Timing timing_of_beats(std::span<const double> seconds, std::span<const std::size_t> downbeats,
                       MapFile& map);

MapFile read_midi(std::string_view bytes, const MapOptions& options);
/// The markers, loop and tempo of a WAV or AIFF; nothing for any other file. Damage is a warning,
/// since the audio may still play.
MapFile read_audio_chunks(std::istream& file, SampleRate rate, const MapOptions& options);

/// Takes a tempo that an audio file states for itself, or warns that it is implausible.
void take_tagged_tempo(std::string_view bpm, MapFile& map);
/// Likewise a loop.
void take_tagged_loop(Region loop, MapFile& map);

}  // namespace beatd
