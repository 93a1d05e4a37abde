#pragma once

#include "bridge/cueing.hpp"
#include "bridge/midi_port.hpp"
#include "bridge/rig.hpp"

namespace beatd::bridge {

/// Clock, timecode and notes. The cueing's offset already allows for the port's delay.
std::unique_ptr<Output> midi_output(const MidiSettings& settings, Cueing& cueing,
                                    std::shared_ptr<MidiPort> port);

}  // namespace beatd::bridge
