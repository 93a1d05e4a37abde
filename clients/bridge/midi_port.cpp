#include "bridge/midi_port.hpp"

#include <RtMidi.h>
#include <spdlog/spdlog.h>

#include "beatd/error.hpp"
#include "beatd/platform.hpp"
#include "beatd/words/text.hpp"

namespace beatd::bridge {
namespace {

/// Null if the system has no MIDI of its own.
std::unique_ptr<RtMidiOut> system_midi() {
  std::vector<RtMidi::Api> apis;
  RtMidi::getCompiledApi(apis);
  std::erase(apis, RtMidi::UNIX_JACK);
  try {
    platform::silence_audio_libraries();
    return apis.empty() ? nullptr : std::make_unique<RtMidiOut>(apis.front(), "beatbridge");
  } catch (const RtMidiError&) {
    return nullptr;
  }
}

class SystemMidiPort final : public MidiPort {
 public:
  explicit SystemMidiPort(const std::string& name)
      : name_(words::lower(name)), midi_(system_midi()) {
    if (!midi_) {
      throw Error("this machine has no MIDI sequencer; load snd-seq, or use JACK with --midi jack");
    }
    midi_->setErrorCallback([](RtMidiError::Type /*type*/, const std::string& text,
                               void* self) { static_cast<SystemMidiPort*>(self)->fault_ = text; },
                            this);
    if (name.empty()) {
      midi_->openVirtualPort("out");
    } else if (look_for_port(); !midi_->isPortOpen()) {
      spdlog::warn("{}; waiting for it", words::unknown_name("MIDI port", name, midi_port_names()));
    }
    if (!fault_.empty()) {
      throw Error(fault_);
    }
  }

  void send(const MidiBytes& message, ClientTime due) override {
    if (name_.empty() || midi_->isPortOpen()) {
      midi_->sendMessage(&message);
    }
    if (!name_.empty() && due - looked_at_ > std::chrono::seconds{1}) {
      looked_at_ = due;
      look_for_port();
    }
  }

 private:
  /// An interface that was unplugged comes back as a new port.
  void look_for_port() {
    for (unsigned index = 0; index < midi_->getPortCount(); ++index) {
      if (words::lower(midi_->getPortName(index)).contains(name_)) {
        if (!midi_->isPortOpen()) {
          midi_->openPort(index, "out");
        }
        return;
      }
    }
    midi_->closePort();
  }

  std::string name_;
  std::string fault_;
  std::unique_ptr<RtMidiOut> midi_;
  ClientTime looked_at_;
};

}  // namespace

std::unique_ptr<MidiPort> open_midi_port(const std::string& name) {
  if (name == "jack" || name.starts_with("jack:")) {
    return open_jack_midi_port(name == "jack" ? "" : name.substr(5));
  }
  return std::make_unique<SystemMidiPort>(name);
}

std::vector<std::string> midi_port_names() {
  std::vector<std::string> names = jack_midi_port_names();
  const auto midi = system_midi();
  for (unsigned index = 0; midi && index < midi->getPortCount(); ++index) {
    names.push_back(midi->getPortName(index));
  }
  return names;
}

}  // namespace beatd::bridge
