#pragma once

#include <functional>
#include <optional>
#include <string>

#include "beatd/time.hpp"

/// What PortAudio does not tell about ALSA's devices.
namespace beatd {

/// Where the sound of one of ALSA's devices goes.
struct AlsaRoute {
  enum class Plugin { none, pipewire, pulse };

  std::string pcm;  ///< What ALSA calls it.
  Plugin plugin = Plugin::none;
  SampleRate rate;  ///< Of those that need no conversion, the nearest to 48 kHz.
  int channels = 2;
};

/// Takes a whole name as PortAudio lists it. A card is found even if its number has changed.
/// Empty if it cannot be opened now.
std::optional<AlsaRoute> find_alsa_route(const std::string& name);

/// While `code` runs, ALSA has no devices. No other thread may use ALSA meanwhile.
void with_alsa_hidden(const std::function<void()>& code);

}  // namespace beatd
