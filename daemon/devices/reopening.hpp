#pragma once

#include "devices/device.hpp"

/// Opening a device in a process that has had one. A child process, whose PortAudio is fresh, looks
/// for those that this one cannot see.
namespace beatd {

struct Reopened {
  std::string name;
  /// It has been started. Null if only a fresh process can play on it, as on a new JACK server or
  /// at another rate.
  std::shared_ptr<Device> device{};
};

/// `rate` is that of the music. Without `here`, PortAudio is not called in this process. It can
/// take long, or hang. Throws Error if the device cannot play at all.
Reopened reopen_device(const DeviceRequest& request, SampleRate rate, bool here);

/// What the child does. It ends the process, and prints the device's whole name or what is wrong.
[[noreturn]] void probe_device(const DeviceRequest& request);

}  // namespace beatd
