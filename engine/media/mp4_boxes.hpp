#pragma once

#include <istream>

#include "media/decoder.hpp"

namespace beatd {

/// The clock of the first sound track of an MP4, and its exact length if its boxes leave no
/// doubt. With them ffmpeg need not start until the song is near, and the encoder's padding is cut.
std::optional<AudioFormat> read_mp4_format(std::istream& file);

}  // namespace beatd
