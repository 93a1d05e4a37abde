#include "cli/script.hpp"

#include <algorithm>

#include "beatd/wire/commands.hpp"
#include "beatd/words/text.hpp"
#include "formats/time_cell.hpp"
#include "input/files.hpp"

namespace beatd::cli {

std::vector<ScriptLine> read_script(const std::filesystem::path& path) {
  const std::string text = read_text(path);
  std::vector<ScriptLine> script;
  std::size_t number = 0;
  for (const std::string_view line : words::split(text, '\n')) {
    ++number;
    try {
      const auto words = words::split_words(line);
      if (words.empty()) {
        continue;
      }
      const MarkPlace place = parse_time_cell(words.front(), {});
      const auto* time = std::get_if<SongTime>(&place);
      if (time == nullptr || *time < SongTime::zero()) {
        throw Error("a line starts with the seconds of output at which its command is given");
      }
      script.push_back(
          {to_seconds(*time), wire::parse_command(std::span(words).subspan(1)), number});
    } catch (const Error& error) {
      throw file_error(path, error.what(), number);
    }
  }
  std::ranges::stable_sort(script, {}, &ScriptLine::seconds);
  return script;
}

}  // namespace beatd::cli
