#pragma once

#include "conductor/show.hpp"
#include "import/song.hpp"

namespace beatd {

/// With those of its subfolders, by name. Throws Error past 20,000.
std::vector<std::filesystem::path> songs_in(const std::filesystem::path& folder);

bool is_show_file(const std::filesystem::path& path);

/// Several files, a folder or an M3U.
bool is_song_list(const v1::Load& load);

/// The .csv of the same name beside a song, if there is one.
std::optional<std::filesystem::path> map_beside(const std::filesystem::path& song);

/// The songs of a list, each with the map beside it. With `listens`, those that have no tempo are
/// listened to. Throws Error; but a file in a folder that cannot be played is only left out, with a
/// warning.
std::vector<Song> read_song_list(const v1::Load& load, const ImportContext& context, bool listens,
                                 std::vector<std::string>& warnings);

}  // namespace beatd
