#pragma once

#include <filesystem>
#include <string>

#include "audio/device.hpp"

namespace beatd {

/// How the daemon is set up, from its options or a configuration file.
struct DaemonConfig {
  DeviceRequest device;
  Nanoseconds latency{};
  Nanoseconds declick = std::chrono::milliseconds{5};
  std::string events;
  std::string control;

  DaemonConfig();

  /// Takes one setting, by the name that both the option and the file use. Throws Error.
  void set(std::string_view key, const std::string& value);
  /// Throws Error, naming the file and the line.
  void read(const std::filesystem::path& path);
};

}  // namespace beatd
