// Timed text: SRT and WebVTT subtitles, and LRC lyrics. Each text names a span.
#include <fmt/core.h>

#include <utility>

#include "formats/formats.hpp"
#include "formats/lines.hpp"
#include "formats/markup.hpp"

namespace beatd {
namespace {

void add_caption(CueMark cue, std::string_view text, MapFile& map) {
  const std::string_view tag = text.substr(0, text.find('>'));
  if (tag.starts_with("<v ") || (tag.starts_with("<v.") && tag.contains(' '))) {
    cue.payload["voice"] = without_markup(split_once(tag, ' ').second);
  }
  cue.name = as_cue_name(cue.payload["text"] = without_markup(text));
  if (!cue.name.empty()) {
    map.add(std::move(cue));
  }
}

SongTime caption_time(std::string_view word) {
  std::string text(words::trim(word));
  std::ranges::replace(text, ',', '.');
  try {
    if (text.contains(':') && !is_timecode(text)) {
      return song_time(words::parse_seconds(text));
    }
  } catch (const Error&) {  // Ignored: it advises units, which captions do not have.
  }
  throw Error(fmt::format("'{}' is not a time such as 01:06.27", words::printable(word)));
}

class SubtitleReader {
 public:
  explicit SubtitleReader(std::string_view text)
      : is_vtt_(words::lower(words::trim(text).substr(0, 6)) == "webvtt"),
        map_{.format = is_vtt_ ? "WebVTT subtitles" : "SRT subtitles"},
        last_end_(text.begin()) {}

  void read(std::string_view line, std::size_t number) {
    const std::string_view gap(std::exchange(last_end_, line.end()), line.begin());
    const bool starts_block = std::ranges::count(gap, '\n') > 1;
    if (const auto arrow = line.find("-->");
        arrow != std::string_view::npos && line.find_first_of("0123456789") == 0) {
      // The line just above is this one's number or identifier.
      if (!starts_block && !lines_.empty() &&
          (last_started_block_ || words::to_number(lines_.back()))) {
        lines_.pop_back();
      }
      close();
      const std::string_view rest = words::trim(line.substr(arrow + 3));
      open_ = {.name = {},
               .at = caption_time(line.substr(0, arrow)),
               .end = caption_time(rest.substr(0, rest.find_first_of(" \t"))),
               .line = number};
    } else if (is_vtt_ && gap.contains("\n\n")) {
      // A comment, a style or an identifier follows. A line of spaces ends nothing.
      close();
    } else if (last_started_block_ && !lines_.empty() && words::to_number(lines_.back()) &&
               line.find_first_of("0123456789") == 0 && line.contains(':')) {
      throw Error("this should be two times with --> between them");
    } else {
      lines_.push_back(line);
    }
    last_started_block_ = starts_block;
  }

  MapFile finish() {
    close();
    return std::move(map_);
  }

 private:
  void close() {
    std::string text;
    for (const std::string_view line : std::exchange(lines_, {})) {
      text.append(text.empty() ? "" : "\n").append(line);
    }
    if (auto cue = std::exchange(open_, {})) {
      add_caption(std::move(*cue), text, map_);
    }
  }

  bool is_vtt_;
  MapFile map_;
  std::optional<CueMark> open_;
  std::vector<std::string_view> lines_;
  std::string_view::iterator last_end_;
  bool last_started_block_ = false;
};

struct Lyric {
  SongTime time;
  std::string_view text;
  std::size_t line;
};

/// `01:06.27`, which some programs write as `01:06:27`.
SongTime lyric_time(std::string_view stamp) {
  std::string text(stamp);
  if (std::ranges::count(text, ':') == 2 && text.find_first_of(".,") == std::string::npos) {
    text[text.rfind(':')] = '.';
  }
  return caption_time(text);
}

}  // namespace

MapFile read_subtitles(std::string_view text, const MapOptions& /*options*/) {
  SubtitleReader reader(text);
  for_each_line(text,
                [&](std::string_view line, std::size_t number) { reader.read(line, number); });
  return reader.finish();
}

MapFile read_lyrics(std::string_view text, const MapOptions& options) {
  MapFile map{.format = "LRC lyrics"};
  std::vector<Lyric> lyrics;
  double offset = 0;  // Seconds by which the words come earlier.
  for_each_line(text, [&](std::string_view line, std::size_t number) {
    const std::size_t first = lyrics.size();
    while (line.starts_with('[') && line.find_first_of("0123456789") == 1 && line.contains(']')) {
      const auto [stamp, rest] = split_once(line.substr(1), ']');
      lyrics.push_back({lyric_time(stamp), {}, number});
      check_mark_count(lyrics.size());
      line = rest;
    }
    for (Lyric& lyric : std::span(lyrics).subspan(first)) {
      lyric.text = line;
    }
    if (lyrics.size() > first) {
      return;
    }
    const auto [tag, value] = split_once(line.substr(0, line.rfind(']')), ':');
    if (const std::string key = words::lower(tag); key == "[offset" && !value.empty()) {
      offset = need_number(value.substr(value[0] == '+' ? 1 : 0), "in milliseconds") / 1000;
    } else if (key == "[ti" || key == "[ar") {
      (key == "[ti" ? map.about.title : map.about.artist) = value;
    } else if (line[0] != '[' && line[0] != '#') {
      map.warn("this line has no time, and is left out", number);
    }
  });
  std::ranges::stable_sort(lyrics, {}, &Lyric::time);
  const SongTime early = words::checked_song_time(offset);
  for (const Lyric& lyric : lyrics) {
    // A line lasts until the next, which may be empty, and the last until the song ends.
    const auto next = std::ranges::upper_bound(lyrics, lyric.time, {}, &Lyric::time);
    const SongTime start = lyric.time - early;
    const SongTime end = next != lyrics.end()             ? next->time - early
                         : options.song_length < kForever ? std::max(start, options.song_length)
                                                          : start;
    if (!lyric.text.empty()) {
      add_caption({.name = {}, .at = start, .end = end, .line = lyric.line}, lyric.text, map);
    }
  }
  return map;
}

}  // namespace beatd
