#include "formats/chart_notes.hpp"

#include <fmt/format.h>

#include <map>

#include "beatd/words/text.hpp"

namespace beatd {
namespace {

/// So that `Drums/Hard`, `drums hard` and `DrumsHard` are one.
std::string letters_of(std::string_view name) {
  std::string letters = words::lower(name);
  std::erase_if(letters, [](char c) { return std::string_view(" /-_:").contains(c); });
  return letters;
}

std::vector<std::string> names_of(const std::vector<Difficulty>& all, std::string_view usual) {
  if (!all.empty() && std::ranges::count(all, usual, &Difficulty::part) == 0) {
    usual = all.front().part;
  }
  std::vector<std::string> names;
  std::map<std::string, int> counts;
  for (const auto& [part, level] : all) {
    const std::string name = part == usual ? level : fmt::format("{}/{}", part, level);
    const int count = ++counts[name];
    names.push_back(count > 1 ? fmt::format("{} ({})", name, count) : name);
  }
  return names;
}

std::optional<std::size_t> find_difficulty(const std::vector<Difficulty>& all,
                                           const std::vector<std::string>& names,
                                           std::string_view wanted) {
  const std::string letters = letters_of(wanted);
  std::optional<std::size_t> spelled_out;
  std::vector<std::size_t> by_level;
  for (std::size_t index = all.size(); index-- > 0;) {
    const auto& [part, level] = all[index];
    if (words::lower(names[index]) == words::lower(wanted)) {
      return index;
    }
    if (letters == letters_of(part + level) || letters == letters_of(level + part)) {
      spelled_out = index;
    } else if (letters == letters_of(level)) {
      by_level.push_back(index);
    }
  }
  return !spelled_out && by_level.size() == 1 ? by_level.front() : spelled_out;
}

}  // namespace

std::optional<std::size_t> choose_difficulty(const std::vector<Difficulty>& all,
                                             std::string_view usual, const MapOptions& options,
                                             MapFile& map) {
  const std::vector<std::string> names = names_of(all, usual);
  std::ranges::copy_if(names, std::back_inserter(map.about.difficulties),
                       [](const std::string& name) { return !name.empty(); });
  if (options.difficulty.empty() && options.note_tracks.empty()) {
    return std::nullopt;
  }
  if (!std::ranges::all_of(options.note_tracks,
                           [](const std::string& track) { return words::lower(track) == "all"; })) {
    throw Error("a chart's notes are asked for with --notes all, and chosen with --difficulty");
  }
  if (all.empty()) {
    throw Error("it has no notes");
  }
  const auto chosen = options.difficulty.empty() && all.size() == 1
                          ? 0
                          : find_difficulty(all, names, options.difficulty);
  if (!chosen || (options.difficulty.empty() && all.size() > 1)) {
    std::vector<std::string> shown;
    std::ranges::transform(names, std::back_inserter(shown), words::printable);
    shown.resize(std::min<std::size_t>(shown.size(), 50));
    throw Error(fmt::format(
        "{}; --difficulty can be: {}",
        options.difficulty.empty()
            ? "it has several difficulties"
            : fmt::format("it has no difficulty '{}'", words::printable(options.difficulty)),
        fmt::join(shown, ", ")));
  }
  map.about.difficulty = names[*chosen];
  map.has_notes = true;
  return chosen;
}

CueMark note_cue(int lane, std::string_view kind, MarkPlace at, std::optional<MarkPlace> end,
                 std::size_t line) {
  return {.name = fmt::format("note/{}", lane),
          .at = at,
          .end = end,
          .payload = {{"kind", std::string(kind)}},
          .line = line};
}

}  // namespace beatd
