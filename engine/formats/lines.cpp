#include "formats/lines.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace beatd {

std::pair<std::string_view, std::string_view> split_once(std::string_view text, char separator) {
  const auto at = std::min(text.find(separator), text.size());
  return {words::trim(text.substr(0, at)), words::trim(text.substr(std::min(at + 1, text.size())))};
}

std::string_view unquoted(std::string_view text) {
  const bool quoted = text.size() > 1 && text.starts_with('"') && text.ends_with('"');
  return quoted ? text.substr(1, text.size() - 2) : text;
}

std::string as_cue_name(std::string_view text) {
  std::size_t size = std::min(text.size(), kLongestCueName);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) {  // Inside a letter.
    --size;
  }
  std::string name(text.substr(0, size));
  std::ranges::replace(name, '\n', ' ');
  return name;
}

double need_number(std::string_view text, std::string_view what) {
  constexpr double kLargest = 1e12;
  const auto number = words::to_number(text);
  if (!number || std::abs(*number) > kLargest) {
    throw Error(fmt::format("'{}' is not {}", words::printable(words::trim(text)), what));
  }
  return *number;
}

}  // namespace beatd
