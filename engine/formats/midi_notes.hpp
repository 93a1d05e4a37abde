#pragma once

#include <functional>

#include "formats/map_file.hpp"

namespace beatd {

struct MidiNote {
  double tick = 0;
  double end = 0;
  unsigned channel = 1;
  unsigned pitch = 0;
  unsigned velocity = 0;
};

struct MidiTrack {
  std::string name;
  std::vector<MidiNote> notes;
};

using PlaceOfTick = std::function<MarkPlace(double tick)>;

/// Makes cues of the tracks that --notes names or, with --difficulty, of a guitar game's lanes.
void add_midi_notes(const std::vector<MidiTrack>& tracks, const PlaceOfTick& place,
                    const MapOptions& options, MapFile& map);

}  // namespace beatd
