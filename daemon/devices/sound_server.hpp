#pragma once

#include <optional>

#include "beatd/time.hpp"

namespace beatd {

/// How PipeWire or PulseAudio serves a stream.
struct SoundServer {
  bool is_pipewire = false;
  SampleRate rate{};
  FrameCount cycle = 0;  ///< The frames that it takes from the stream at a time.
  Nanoseconds delay{};   ///< From taking a frame until it is heard, for the first of a cycle.
  /// To the queue that was asked for. PulseAudio does that for a sink of fixed latency.
  FrameCount added_frames = 0;
};

/// The fewest blocks that the buffer of a PulseAudio stream can have.
constexpr int kPulseBlocks = 3;

/// About 10 ms, and a power of two like a server's cycle, so that the two keep in step.
int usual_block(SampleRate rate);

/// Plays silence through PulseAudio's protocol for a cycle or two, and watches how it is taken.
/// `rate` is 0 for the server's own, and `block` 0 for the usual. Empty if no server answers.
std::optional<SoundServer> survey_sound_server(int rate, int block);

}  // namespace beatd
