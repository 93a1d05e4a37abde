#pragma once

#include <future>

#include "beatd/v1/saved.pb.h"
#include "server/config.hpp"

/// Getting a lost device back. PortAudio can neither close it nor see it return, so a child process
/// looks for it, and then the daemon starts itself again in place.
namespace beatd::cli {

/// The first argument of such a restart, before the file of the handover.
constexpr std::string_view kHandoverOption = "--handover";

/// Reads the file and deletes it. Throws Error.
v1::Handover take_handover(const std::string& file);
/// Replaces this process by one with the same arguments. Throws Error if it cannot.
[[noreturn]] void restart_with(const v1::Handover& handover, std::vector<std::string> arguments);

/// What the child does: it ends the process, with success only if the device plays.
[[noreturn]] void probe_device(const DeviceRequest& request);

class DeviceWatch {
 public:
  explicit DeviceWatch(DeviceRequest request) : request_(std::move(request)) {}

  /// Call it often. True when the device has stopped, and another process could open it.
  bool can_reopen(bool device_running);

 private:
  DeviceRequest request_;
  std::vector<std::future<int>> probes_;  ///< One that met a server as it started may hang.
  DaemonTime next_probe_;
  std::optional<DaemonTime> found_at_;
};

}  // namespace beatd::cli
