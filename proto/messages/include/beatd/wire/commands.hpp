#pragma once

#include <functional>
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

/// Whether it is a load, or a batch with one.
bool loads_files(const v1::Command& command);

void for_each_path(v1::Command& command, const std::function<void(std::string&)>& visit);

/// Makes the paths in a command absolute, since the daemon has its own working directory. For a
/// daemon that is reached with a key they are left alone: they name files in its media folders.
void resolve_paths(v1::Command& command, std::string_view endpoint = {});

}  // namespace beatd::wire
