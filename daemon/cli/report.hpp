#pragma once

#include <optional>
#include <string>

#include "beatd/segment.hpp"

/// What was understood of a song.
namespace beatd::cli {

/// One line. Beats are listed up to `until` seconds; by default, to the end of the song.
std::string json_report(const std::string& file, const Segment& segment,
                        std::optional<double> until);

std::string text_report(const std::string& file, const Segment& segment);

}  // namespace beatd::cli
