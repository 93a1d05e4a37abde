#pragma once

#include "beatd/clock_map.hpp"
#include "beatd/v1/saved.pb.h"
#include "conductor/order.hpp"
#include "input/files.hpp"

/// From the commands of the protocol to the orders of the conductor.
namespace beatd {

/// What goes with a command besides its words.
struct CommandContext {
  Access access{};
  std::shared_ptr<const v1::SavedPlayer> saved{};  ///< Where a load goes on from.
  OldIds ids{};
};

struct Origin {
  v1::Load load;
  Access access;
};

struct OriginalCommand {
  v1::Command command;
  CommandContext context;
};

/// Whether a command concerns the daemon rather than a player.
bool is_daemon_command(const v1::Command& command);

/// Checks and converts a command that is not a daemon command. It reads no files, so a load or a
/// reload is left without its show. Throws Error.
Order to_order(v1::Command command, const ClockMap& clock, const CommandContext& context = {});

/// Throws Error unless it is from -1 s to 5 s.
Nanoseconds checked_latency(Nanoseconds latency);

}  // namespace beatd
