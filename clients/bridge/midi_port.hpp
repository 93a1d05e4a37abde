#pragma once

#include <memory>
#include <string>
#include <vector>

#include "beatd/time.hpp"

namespace beatd::bridge {

using MidiBytes = std::vector<unsigned char>;

/// One thread at a time.
class MidiPort {
 public:
  virtual ~MidiPort() = default;

  /// A message leaves this long after its `due`. If it is zero, it leaves when it is given.
  [[nodiscard]] virtual Nanoseconds delay() const { return {}; }
  virtual void send(const MidiBytes& message, ClientTime due) = 0;
};

/// Takes part of a port's name, `jack`, `jack:NAME`, or nothing for a new port. Throws Error.
std::unique_ptr<MidiPort> open_midi_port(const std::string& name);
/// Connected to the first port whose name holds `peer`, unless that is empty. Throws Error.
std::unique_ptr<MidiPort> open_jack_midi_port(const std::string& peer);

/// As open_midi_port() takes them.
std::vector<std::string> midi_port_names();
std::vector<std::string> jack_midi_port_names();

}  // namespace beatd::bridge
