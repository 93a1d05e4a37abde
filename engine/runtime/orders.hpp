#pragma once

#include "beatd/clock_map.hpp"
#include "conductor/conductor.hpp"
#include "import/song.hpp"

namespace beatd {

/// A command made ready for the conductor, with its files open.
struct Prepared {
  Order order;
  std::vector<std::string> warnings;
};

/// What goes with a command besides its words.
struct CommandContext {
  std::optional<Folders> folders{};                ///< The only ones that it may load from.
  std::shared_ptr<const v1::SavedPlayer> saved{};  ///< Where a load goes on from.
  OldIds ids{};
};

/// Whether a command concerns the daemon rather than a player.
bool is_daemon_command(const v1::Command& command);
/// Whether prepare() reads files for it, and so may take long.
bool opens_files(const v1::Command& command);

/// Checks and converts a command that is not a daemon command. Throws Error.
Prepared prepare(v1::Command command, const ClockMap& clock, Decoding decoding,
                 const Repertoires& repertoires, const CommandContext& terms = {});

/// Throws Error unless it is from -1 s to 5 s.
Nanoseconds checked_latency(Nanoseconds latency);

}  // namespace beatd
