#pragma once

#include "formats/map_file.hpp"

/// Lines as people type them, with no separator: `1:06 Chorus`, `2. Chorus - 1:06`, `0.5 2.5 Am`.
namespace beatd {

/// Whether most lines with a number have a time on the clock and a name, with only spaces between.
bool is_chapter_list(std::string_view text);
/// Empty if no line near the top has a time.
std::optional<MapFile> read_chapter_list(std::string_view text, const MapOptions& options);

}  // namespace beatd
