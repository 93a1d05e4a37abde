#pragma once

#include "audio/lazy_audio.hpp"
#include "beatd/v1/command.pb.h"

namespace beatd {

/// A segment, and what the user should know about it.
struct Song {
  std::shared_ptr<const Segment> segment;
  std::vector<std::string> warnings;
};

/// From the tempo options and maps of a load command. Throws Error.
Score score_of(const v1::Load& load);

/// Reads the audio and maps that a load command names; any of them may be absent. Throws Error.
Song open_song(const v1::Load& load, Decoding decoding);

}  // namespace beatd
