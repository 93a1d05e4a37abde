#include "input/toml.hpp"

#include <fmt/core.h>

#include "beatd/words/text.hpp"
#include "input/files.hpp"

namespace beatd {

toml::table read_toml(const std::filesystem::path& path) {
  try {
    return toml::parse(read_text(path));
  } catch (const toml::parse_error& error) {
    throw file_error(path, words::printable(error.description()), error.source().begin.line);
  }
}

std::optional<std::string> scalar_text(const toml::node& node) {
  if (const auto* text = node.as_string()) {
    return text->get();
  }
  if (const auto* number = node.as_integer()) {
    return std::to_string(number->get());
  }
  if (const auto* number = node.as_floating_point()) {
    return fmt::format("{}", number->get());
  }
  if (const auto* flag = node.as_boolean()) {
    return flag->get() ? "true" : "false";
  }
  return std::nullopt;
}

}  // namespace beatd
