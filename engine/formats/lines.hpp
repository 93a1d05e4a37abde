#pragma once

#include <string>
#include <string_view>

#include "beatd/words/text.hpp"
#include "formats/map_file.hpp"
#include "input/decoding.hpp"

namespace beatd {

/// Calls `visit(line, number)` for each line that is not blank, trimmed, and gives any Error that
/// it throws that line.
template <class Visit>
void for_each_line(std::string_view text, Visit visit) {
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (const std::string_view content = words::trim(line); !content.empty()) {
      at_line(number, [&] { visit(content, number); });
    }
  }
}

/// The trimmed text before and after the first `separator`.
std::pair<std::string_view, std::string_view> split_once(std::string_view text, char separator);

/// Without the quotes around it, if it has any.
std::string_view unquoted(std::string_view text);

/// A text of any length on one line, and cut to the length that a cue's name may have.
std::string as_cue_name(std::string_view text);

/// Throws Error, saying that the text is not `what`, unless it is a number of a sane size.
double need_number(std::string_view text, std::string_view what);

}  // namespace beatd
