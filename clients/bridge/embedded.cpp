#include "bridge/embedded.hpp"

#include <map>

namespace beatd::bridge {

std::optional<std::string_view> embedded_file(std::string_view name) {
  static const std::map<std::string_view, std::string_view> files{
#include "embedded_files.inc"
  };
  const auto file = files.find(name);
  return file != files.end() ? std::optional(file->second) : std::nullopt;
}

}  // namespace beatd::bridge
