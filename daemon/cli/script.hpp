#pragma once

#include <filesystem>
#include <vector>

#include "beatd/v1/command.pb.h"

namespace beatd::cli {

struct ScriptLine {
  double seconds = 0;
  v1::Command command;
  std::size_t line = 0;
};

/// Reads lines of `SECONDS COMMAND`, and puts them in order of time. Paths in commands are
/// relative to the working directory, as for beatctl. Throws Error, naming the file and line.
std::vector<ScriptLine> read_script(const std::filesystem::path& path);

}  // namespace beatd::cli
