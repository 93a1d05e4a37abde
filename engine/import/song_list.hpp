#pragma once

#include "conductor/show.hpp"
#include "import/song.hpp"

namespace beatd {

/// With those of its subfolders, by name. Throws Error past 20,000.
std::vector<std::filesystem::path> songs_in(const std::filesystem::path& folder);

bool is_show_file(const std::filesystem::path& path);

/// Several files, a folder or an M3U.
bool is_song_list(const v1::Load& load);

/// A show of one playlist. A song's map is the .csv of the same name beside it, if there is one.
/// Throws Error; but a file in a folder that cannot be played is only left out, with a warning.
Show read_song_list(const v1::Load& load, Decoding decoding, std::vector<std::string>& warnings);

}  // namespace beatd
