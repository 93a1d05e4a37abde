#pragma once

#include "conductor/show.hpp"
#include "input/section.hpp"
#include "song.hpp"

namespace beatd {

/// Reads and checks a whole show, down to the header of every audio file.
/// Throws Error, with the file, the line and, for a wrong name, the nearest right one.
Show read_show(const std::filesystem::path& path, const ImportContext& context);

/// Its audio, tempo and cues, which a stinger has too. `keys` are the others that it may have.
/// Both add their warnings to the show.
Segment read_sound(const std::string& name, const Section& section, std::vector<std::string> keys,
                   const ImportContext& context, Show& show);
Segment read_segment(const std::string& name, const Section& section, const ImportContext& context,
                     Show& show);
/// A time that is not negative.
SongTime parse_length(std::string_view text);

}  // namespace beatd
