#pragma once

#include "formats/map_file.hpp"

/// What the charts of all games share: difficulties, and notes in lanes.
namespace beatd {

struct Difficulty {
  std::string part;   ///< An instrument or a mode of play: `Drums`, `dance-double`.
  std::string level;  ///< `Hard`.
};

/// Lists them in the map: by their level for the `usual` part, and else as `Drums/Hard`. Returns
/// the one that the options name, or the only one if they ask for notes. Throws Error.
std::optional<std::size_t> choose_difficulty(const std::vector<Difficulty>& all,
                                             std::string_view usual, const MapOptions& options,
                                             MapFile& map);

/// The cue `note/LANE`.
CueMark note_cue(int lane, std::string_view kind, MarkPlace at, std::optional<MarkPlace> end = {},
                 std::size_t line = 0);

}  // namespace beatd
