#include <fmt/core.h>

#include <algorithm>

#include "beatd/words/text.hpp"
#include "formats/foreign.hpp"
#include "formats/formats.hpp"
#include "formats/lines.hpp"

namespace beatd {
namespace {

constexpr std::size_t kSignatureWithin = 65'536;

using TextReader = MapFile (*)(std::string_view, const MapOptions&);

/// The start of a text, in lower case.
class TextHead {
 public:
  explicit TextHead(std::string_view whole)
      : text(words::lower(words::trim(whole).substr(0, kSignatureWithin))) {}

  template <class Test>
  [[nodiscard]] bool any_line(Test test) const {
    return std::ranges::any_of(words::split(text, '\n'),
                               [&](std::string_view line) { return test(words::trim(line)); });
  }
  [[nodiscard]] bool has_line(std::string_view start) const {
    return any_line([&](std::string_view line) { return line.starts_with(start); });
  }

  std::string text;
};

/// `00:01.000 --> 00:02.500`
bool is_caption_time(std::string_view line) {
  const auto arrow = line.find("-->");
  return arrow != std::string_view::npos && line.find(':') < arrow &&
         line.find_first_not_of("0123456789:.,\t ") == arrow;
}

/// `[01:06.27]Words`
bool is_lyric(std::string_view line) {
  const auto close = line.find(']');
  return line.starts_with('[') && close != std::string_view::npos && line.find(':') < close &&
         line.find_first_not_of("0123456789:.,", 1) == close;
}

/// `001  AX  V  C  01:00:02:00 01:00:02:01 01:00:02:00 01:00:02:01`
bool is_edit(std::string_view line) {
  const auto cells = words::split(line, ' ');
  return std::ranges::count_if(cells, is_timecode) == 4 && words::to_number(cells.front());
}

/// Null for what has no signature.
TextReader reader_by_signature(const TextHead& head) {
  if (head.text.starts_with("<reaper_project")) {
    return read_reaper_project;
  }
  if (head.has_line("osu file format v")) {
    return read_osu;
  }
  if (head.has_line("[song]") && (head.has_line("[synctrack]") || head.has_line("resolution"))) {
    return read_chart;
  }
  if (head.text.contains("#bpms:")) {
    return read_stepmania;
  }
  if (head.has_line("session name:") && head.has_line("sample rate:")) {
    return read_pro_tools;
  }
  if (head.text.starts_with("webvtt") || head.any_line(is_caption_time)) {
    return read_subtitles;
  }
  if (head.has_line("track ") && head.has_line("index 0")) {
    return read_cue_sheet;
  }
  if (head.any_line(is_edit)) {
    return read_edl;
  }
  return head.any_line(is_lyric) ? read_lyrics : nullptr;
}

bool is_json(std::string_view head) {
  const auto second = head.find_first_not_of(" \t\n", 1);
  return second != std::string::npos &&
         ((head[0] == '[' && (head[second] == '{' || head[second] == ']')) ||
          (head[0] == '{' && (head[second] == '"' || head[second] == '}')));
}

bool is_xml(std::string_view head) {
  return head.starts_with("<?xml") || head.starts_with("<!doctype") || head.starts_with("<html") ||
         head.starts_with("<ableton");
}

void refuse_binary(std::string_view head) {
  if (head.size() >= 4 && head[0] != 0 && head[1] == 0 && head[2] >= ' ' && head[3] == 0) {
    throw Error("it looks like UTF-16 text with no byte order mark; give --encoding utf-16le");
  }
  const auto is_control = [](unsigned char c) { return c < '\t' || (c > '\r' && c < '\x1A'); };
  if (std::ranges::count_if(head.substr(0, 1024), is_control) > 1) {  // One may be a stray.
    throw Error("it is a binary file, and neither audio nor a map in a format that beatd knows");
  }
}

/// Applies --map-start to a format whose reader leaves that alone.
MapFile from_start(MapFile map, const MapOptions& options) {
  if (!options.start.empty()) {
    map.delay(-to_seconds(parse_clock_cell(options.start, {.fps = options.scale.fps})));
  }
  return map;
}

MapFile read_any(std::string_view bytes, MapOptions options) {
  constexpr std::size_t kRiffHeader = 20;
  if (bytes.size() > kRiffHeader && bytes.starts_with("RIFF") && bytes.substr(8, 4) == "RMID") {
    bytes.remove_prefix(kRiffHeader);
  }
  if (bytes.starts_with("MThd")) {
    return read_midi(bytes, options);
  }
  if (bytes.starts_with("\x1F\x8B")) {
    return from_start(read_live_set(bytes, options), options);
  }
  refuse_foreign_bytes(bytes);
  const std::string text = with_lf_line_ends(decode(bytes, options.encoding));
  const TextHead head(text);
  refuse_binary(head.text);
  if (is_xml(head.text)) {
    return from_start(read_live_set(bytes, options), options);
  }
  const TextReader reader = is_json(head.text) ? nullptr : reader_by_signature(head);
  if (reader == read_reaper_project || reader == read_subtitles || reader == read_lyrics ||
      reader == read_cue_sheet) {
    return from_start(reader(text, options), options);
  }
  if (reader != nullptr) {
    return reader(text, options);
  }
  refuse_foreign_text(head.text, options);
  // --time-column is for those sheets of a folder that have such a column.
  if (options.forgiving && !head.text.contains(words::lower(options.time_column))) {
    options.time_column.clear();
  }
  if (is_json(head.text)) {
    return read_json_table(text, options);
  }
  return options.file_name.ends_with(".beats") || looks_like_beat_list(text)
             ? read_beat_list(text, options)
             : read_marker_table(text, options);
}

}  // namespace

MapFile read_map_bytes(std::string_view bytes, const MapOptions& options) {
  MapFile map = read_any(bytes, options);
  if (map.cues.empty() && map.tempo.empty() && !map.timing) {
    throw Error(fmt::format("it gives no cues and no tempo (read as: {})", map.format));
  }
  map.forgiving = options.forgiving;
  return map;
}

}  // namespace beatd
