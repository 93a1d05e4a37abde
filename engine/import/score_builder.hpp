#pragma once

#include "formats/map_file.hpp"

namespace beatd {

/// What the user said about the tempo outright. It wins over any file.
struct TempoOptions {
  std::optional<double> bpm{};
  std::optional<Meter> meter{};
  std::optional<double> first_downbeat{};  ///< Seconds.
};

/// Any tempo in the maps wins over that of the song's own `tags`.
/// Throws Error, naming the file and line of a mark that cannot be placed; but such a cue of a
/// forgiving map is only left out, and told in `forgiven`.
Score build_score(const TempoOptions& options, std::vector<MapFile> maps, MapFile tags = {},
                  std::vector<std::string>* forgiven = nullptr);

}  // namespace beatd
