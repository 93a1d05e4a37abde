#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "beatd/v1/saved.pb.h"
#include "devices/output.hpp"
#include "input/files.hpp"

namespace beatd {

/// How the daemon is set up, from its options or a configuration file.
struct DaemonConfig {
  DeviceRequest device;
  std::optional<WhenLost> when_lost;  ///< By default, only a launched daemon goes on.
  bool was_handed_over = false;
  bool waits_for_device = false;  ///< Its absence at the start is no error.
  Nanoseconds latency{};
  Nanoseconds declick = std::chrono::milliseconds{5};
  std::string events;
  std::string control;
  /// These two are used only if some key is allowed.
  std::string keyed_events = "tcp://0.0.0.0:17444";
  std::string keyed_control = "tcp://0.0.0.0:17443";
  std::string key_file;
  std::set<std::string> allowed_keys;
  Folders media;
  bool resume = false;
  std::filesystem::path resume_file;  ///< Empty for the usual one.

  DaemonConfig();

  /// Takes one setting, by the name that both the option and the file use. `allow` and `media`
  /// add to their lists. Throws Error.
  void set(std::string_view key, const std::string& value);
  /// Throws Error, naming the file and the line.
  void read(const std::filesystem::path& path);

  /// Call it once all settings are taken. Throws Error.
  void check() const;

  /// For a daemon that starts itself again, which must not depend on its files being as they were.
  void hand_over(v1::Handover& handover) const;
  static DaemonConfig taken_over(const v1::Handover& handover);
};

}  // namespace beatd
