#pragma once

#include <optional>
#include <string>

#include "beatd/grid.hpp"
#include "import/song.hpp"

/// What was understood of a song.
namespace beatd::cli {

/// One line. Beats are listed up to `until` seconds; by default, to the end of the song.
std::string json_report(const std::string& file, const Song& song, std::optional<double> until);

std::string text_report(const std::string& file, const Song& song);

/// The part of a song with a tempo whose beats are listed. Throws Error if they are too many.
Region listed_part(const Segment& segment, std::optional<double> until);

}  // namespace beatd::cli
