#pragma once

#include "conductor/show.hpp"
#include "import/song.hpp"

/// Everything that can be loaded is a show.
namespace beatd {

/// Reads the song, chart, folder, list or show file that a load command names. Throws Error.
Show read_music(const v1::Load& load, const ImportContext& context);

/// A segment for each song and, with `as_playlist`, a playlist of them in the way that `load` asks.
/// Songs that share a name are renamed.
Show show_of(std::vector<Song>& songs, const v1::Load& load, bool as_playlist);

}  // namespace beatd
