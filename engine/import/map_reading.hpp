#pragma once

#include "beatd/v1/command.pb.h"
#include "formats/map_file.hpp"

namespace beatd {

/// Throws Error, naming the option.
MapOptions map_options(const v1::MapOptions& given);

/// Songs and maps are told apart by content. What is neither is judged by its name, so that the
/// error is about the right thing.
bool is_audio(const std::filesystem::path& path);

/// A file of any format that holds a tempo or cues, audio included.
/// Throws Error, naming the file, the line and the cause.
MapFile read_map(const std::filesystem::path& path, MapOptions options = {});

/// The markers, loop and tempo that an audio file at this rate carries.
MapFile read_tags(const std::filesystem::path& path, SampleRate rate, const MapOptions& options);

}  // namespace beatd
