#pragma once

#include <portaudio.h>

#include <mutex>

#include "devices/alsa.hpp"
#include "devices/device.hpp"

namespace beatd {

/// What PortAudio's streams share with the code that finds them.
struct PortAudioState {
  std::mutex mutex;  ///< Held through each call that is not safe beside another.
  bool started = false;
  bool has_opened = false;
  bool jack_has_died = false;  ///< Closing anything of it would hang for ten minutes.
};

/// A device that is there.
struct FoundDevice {
  DeviceInfo info;
  std::optional<PaDeviceIndex> index{};  ///< In PortAudio's list. Without one, `route` is opened.
  std::optional<AlsaRoute> route{};
};

/// Throws Error for a negative result.
void check_portaudio(PaError result, std::string_view doing);

/// With a rate and a buffer that suit the route. Hold the state's mutex. Throws Error.
std::unique_ptr<Device> open_stream(const FoundDevice& found, const DeviceRequest& request,
                                    PortAudioState& state);

}  // namespace beatd
