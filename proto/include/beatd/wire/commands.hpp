#pragma once

#include <span>
#include <string>
#include <string_view>

#include "beatd/v1/command.pb.h"

/// Commands in words, as beatctl and render scripts take them.
namespace beatd::wire {

struct CommandHelp {
  std::string_view name;
  std::string_view arguments;
  std::string_view summary;
};

std::vector<CommandHelp> command_help();

/// Throws Error. Paths are left as they were written.
v1::Command parse_command(std::span<const std::string> words);

/// Makes the paths in a command absolute, since the daemon has its own working directory.
void resolve_paths(v1::Command& command);

}  // namespace beatd::wire
