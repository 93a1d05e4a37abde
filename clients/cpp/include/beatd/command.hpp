#pragma once

#include <future>
#include <optional>
#include <string>
#include <vector>

#include "beatd/time.hpp"

namespace beatd {

/// Whom a command addresses and when it lands. By default: `main`, as soon as possible.
struct When {
  std::string at{};     ///< `beat`, `bar`, `16n`, `2bars`, `cue`, `cue/NAME`, `exit` or `now`.
  std::string on{};     ///< The player whose grid that is, if it is another.
  Nanoseconds after{};  ///< No sooner than this long from now.
  std::optional<ClientTime> time{};  ///< No sooner than this moment.
  std::string player{};
};

struct CommandResult {
  std::string error{};   ///< Empty if the daemon took the command.
  std::uint64_t id = 0;  ///< For Client::cancel().
  /// When it will be heard. Empty if it failed, or waits for a boundary that a pause holds.
  std::optional<ClientTime> heard_at{};
  std::vector<std::string> warnings{};
};

/// The answer to a command, when it comes. It can be dropped, polled or waited for.
using Ticket = std::shared_future<CommandResult>;

/// A command that has been accepted and has not landed.
struct PendingCommand {
  std::uint64_t id = 0;
  std::vector<std::string> players{};
  std::string command{};                 ///< A summary for people, as in `state combat`.
  std::optional<ClientTime> heard_at{};  ///< Empty if a pause holds it, or it will be dropped.
  std::string drop_cause{};              ///< Why it will be dropped, unless something changes.
};

struct Pending {
  std::string error{};  ///< Empty if the daemon answered.
  std::vector<PendingCommand> commands{};
};

/// What settles the things that a map leaves open, in the words of the options of `beatd play`.
struct MapSettings {
  std::string fps{};
  std::string time_unit{};
  std::string rate{};
  std::string start{};
  std::string encoding{};
  std::vector<std::string> notes{};
  bool ignore_tags = false;
  bool no_analysis = false;
  std::string difficulty{};
  std::string time_column{};
};

/// What to load. Paths are on the daemon's machine; with no path, `bpm` is a silent clock.
struct SongOptions {
  std::string path{};
  std::optional<double> bpm{};
  std::string meter{};
  std::optional<Seconds> first_downbeat{};
  std::vector<std::string> maps{};
  bool loop = false;
  bool paused = false;
  MapSettings map_settings{};
};

}  // namespace beatd
