#pragma once

#include "devices/device.hpp"

/// PortAudio lists the devices once, and cannot safely be started again after a server has died.
/// So it stays started, and ALSA's devices are opened by name. Any thread may call these; they take
/// turns, and throw Error.
namespace beatd {

/// Once a device has been opened, only whole names are found, and no JACK server that is new.
std::unique_ptr<Device> open_portaudio_device(const DeviceRequest& request);
/// The default comes first.
std::vector<DeviceInfo> list_portaudio_devices();
/// Takes leave of the sound servers, unless that could hang. No device may be open.
void end_portaudio();

}  // namespace beatd
