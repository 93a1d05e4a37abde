#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "beatd/score.hpp"

namespace beatd {

/// Marks keep their places as written, since bars can be timed only once every map is read.
struct CueMark {
  std::string name;
  Place at;
  std::optional<Place> end{};
  SongTime duration{};
  Payload payload{};
  std::size_t line = 0;
};

struct TempoMark {
  Place at;
  std::optional<double> bpm{};
  bool ramp = false;  ///< The tempo glides here from the mark before.
  std::optional<Meter> meter{};
  std::size_t line = 0;
};

/// What one tempo map or cue file says.
struct MapFile {
  std::filesystem::path path;
  std::vector<CueMark> cues{};
  std::vector<TempoMark> tempo{};
};

/// Throws Error, naming the file, the line and the cause.
MapFile read_map(const std::filesystem::path& path);

}  // namespace beatd
