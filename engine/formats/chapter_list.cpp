#include "formats/chapter_list.hpp"

#include <algorithm>
#include <array>

#include "formats/lines.hpp"
#include "formats/marker_layout.hpp"
#include "formats/marker_rows.hpp"

namespace beatd {
namespace {

constexpr std::string_view kSpaces = " \t";

/// Without the spaces and dashes that stand between a name and a time.
std::string_view without_dashes(std::string_view text, bool at_end) {
  text = words::trim(text);
  for (const std::string_view dash : {"-", "–", "—", ":"}) {
    const std::size_t rest = text.size() - dash.size();
    if (at_end && text.ends_with(dash)) {
      return words::trim(text.substr(0, rest));
    }
    if (!at_end && text.starts_with(dash) && (rest == 0 || text[dash.size()] == ' ')) {
      return words::trim(text.substr(dash.size()));
    }
  }
  return text;
}

class ChapterLine {
 public:
  explicit ChapterLine(std::string_view line) : rest_(line) {
    const std::string_view mark = word(false);
    const auto digits = mark.find_first_not_of("0123456789");
    if (mark == "-" || mark == "*" || mark == "•" ||
        (digits + 1 == mark.size() && digits > 0 && (mark.ends_with('.') || mark.ends_with(')')))) {
      rest_ = words::trim(line.substr(mark.size()));
    } else if (digits == std::string_view::npos) {  // A bare number counts the row, before a time.
      rest_ = words::trim(line.substr(mark.size()));
      rest_ = take_times(false, ":") ? rest_ : line;
    }
    if (times_.empty() && !take_times(false, ":.s")) {
      time_is_last = take_times(true, ":");
    }
  }

  [[nodiscard]] bool has_time() const { return !times_.empty(); }
  [[nodiscard]] bool is_named_clock_time() const {
    return has_time() && times_[0].contains(':') && !rest_.empty();
  }
  /// Start, end and name.
  [[nodiscard]] std::array<std::string, 3> cells() const {
    return {std::string(times_[0]), std::string(times_.size() > 1 ? times_[1] : ""),
            std::string(rest_)};
  }

  bool time_is_last = false;

 private:
  [[nodiscard]] std::string_view word(bool last) const {
    return last ? rest_.substr(rest_.find_last_of(kSpaces) + 1)
                : rest_.substr(0, rest_.find_first_of(kSpaces));
  }

  /// Takes one time or two off an end of the line. Each must have one of the `signs`.
  bool take_times(bool at_end, std::string_view signs) {
    while (times_.size() < 2) {
      const std::string_view whole = word(at_end);
      std::string_view bare = whole.substr(whole.starts_with('(') ? 1 : 0);
      bare.remove_suffix(bare.ends_with(')') || bare.ends_with(':') ? 1 : 0);
      const auto parts =
          bare.find('-', 1) != std::string_view::npos ? words::split(bare, '-') : std::vector{bare};
      if (times_.size() + parts.size() > 2 || !std::ranges::all_of(parts, [&](auto part) {
            return part.find_first_of(signs) != std::string_view::npos && looks_like_time(part);
          })) {
        break;
      }
      times_.insert(at_end ? times_.begin() : times_.end(), parts.begin(), parts.end());
      signs = bare.contains(':') ? ":" : signs;  // As in `0:10 2.0 mix`.
      rest_ = without_dashes(rest_.substr(at_end ? 0 : whole.size(), rest_.size() - whole.size()),
                             at_end);
    }
    return has_time();
  }

  std::string_view rest_;
  std::vector<std::string_view> times_;
};

}  // namespace

bool is_chapter_list(std::string_view text) {
  int balance = 0;
  for_each_line(text.substr(0, 4096), [&](std::string_view line, std::size_t /*number*/) {
    if (line[0] != '#' && line.find_first_of("0123456789") != std::string_view::npos) {
      const ChapterLine first_cell(words::trim(line.substr(0, line.find_first_of("\t,;|"))));
      balance += first_cell.is_named_clock_time() ? 3 : -2;
    }
  });
  return balance > 0;
}

std::optional<MapFile> read_chapter_list(std::string_view text, const MapOptions& options) {
  MapFile map{.format = "list of times and names"};
  MarkerRows rows({{ColumnRole::time}, {ColumnRole::end}, {ColumnRole::name}}, options, map);
  std::size_t titles = 0;
  bool begun = false;
  for_each_line(text, [&](std::string_view line, std::size_t number) {
    if (line[0] == '#' || titles > kMostBareTitles) {
      return;
    }
    const ChapterLine chapter(line);
    if (!chapter.has_time() && !begun) {
      ++titles;
      map.warn("this line was taken for a title, not a cue", number);
      return;
    }
    begun = true;
    const std::size_t count = map.cues.size();
    rows.read({chapter.has_time() ? chapter.cells()
                                  : std::array<std::string, 3>{"", "", std::string(line)},
               number});
    if (chapter.time_is_last && count > 0 && map.cues.size() > count) {
      const auto* time = std::get_if<SongTime>(&map.cues[count].at);
      const auto* before = std::get_if<SongTime>(&map.cues[count - 1].at);
      if (time != nullptr && before != nullptr && *time < *before) {
        throw Error("the times go back here, so they may be lengths; put each before its name");
      }
    }
  });
  if (!begun) {
    return std::nullopt;
  }
  rows.finish();
  map.reading.clear();
  return map;
}

}  // namespace beatd
