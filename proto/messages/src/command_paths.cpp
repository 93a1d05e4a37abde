#include <algorithm>
#include <filesystem>

#include "beatd/wire/commands.hpp"
#include "beatd/words/text.hpp"

namespace beatd::wire {

bool loads_files(const v1::Command& command) {
  return command.has_load() || std::ranges::any_of(command.batch().commands(), loads_files);
}

void for_each_path(v1::Command& command, const std::function<void(std::string&)>& visit) {
  const auto unless_empty = [&](std::string& path) {
    if (!path.empty()) {
      visit(path);
    }
  };
  if (command.has_load()) {
    unless_empty(*command.mutable_load()->mutable_path());
    std::ranges::for_each(*command.mutable_load()->mutable_maps(), unless_empty);
    std::ranges::for_each(*command.mutable_load()->mutable_more_paths(), unless_empty);
  } else if (command.has_batch()) {
    for (auto& inner : *command.mutable_batch()->mutable_commands()) {
      for_each_path(inner, visit);
    }
  }
}

void resolve_paths(v1::Command& command, std::string_view endpoint) {
  if (!words::is_keyed(endpoint)) {
    for_each_path(command,
                  [](std::string& path) { path = std::filesystem::absolute(path).string(); });
  }
}

}  // namespace beatd::wire
