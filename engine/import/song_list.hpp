#pragma once

#include "conductor/show.hpp"
#include "import/song.hpp"

namespace beatd {

bool is_show_file(const std::filesystem::path& path);

/// Several files, a folder or an M3U.
bool is_song_list(const v1::Load& load);

/// The songs of a list. With `Listening::later`, the first is listened to now. Throws Error; but a
/// file in a folder that cannot be played is only left out, with a warning.
std::vector<Song> read_song_list(const v1::Load& load, const ImportContext& context,
                                 Opening opening, Listening listening,
                                 std::vector<std::string>& warnings);

}  // namespace beatd
