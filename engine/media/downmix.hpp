#pragma once

#include <sndfile.h>

#include <array>
#include <vector>

namespace beatd {

/// How much of each of a file's channels goes left and right. Mono and stereo pass unchanged;
/// surround is folded as in ITU-R BS.775, without the LFE, and scaled so that it cannot clip.
std::vector<std::array<float, 2>> downmix_weights(SNDFILE* file, const SF_INFO& info);

}  // namespace beatd
