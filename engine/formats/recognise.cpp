#include <algorithm>

#include "beatd/words/text.hpp"
#include "formats/formats.hpp"
#include "formats/lines.hpp"

namespace beatd {
namespace {

using TextReader = MapFile (*)(std::string_view, const MapOptions&);

TextReader reader_for(std::string_view text, bool named_as_beats) {
  constexpr std::size_t kSignatureWithin = 65'536;
  const std::string head = words::lower(words::trim(text).substr(0, kSignatureWithin));
  const auto has_line = [&](std::string_view start) {
    return std::ranges::any_of(words::split(head, '\n'), [&](std::string_view line) {
      return words::trim(line).starts_with(start);
    });
  };
  if (has_line("osu file format v")) {
    return read_osu;
  }
  if (has_line("[song]") && (has_line("[synctrack]") || has_line("resolution"))) {
    return read_chart;
  }
  if (head.find("#bpms:") != std::string::npos) {
    return read_stepmania;
  }
  if (has_line("session name:") && has_line("sample rate:")) {
    return read_pro_tools;
  }
  if (const auto second = head.find_first_not_of(" \t\n", 1);
      second != std::string::npos &&
      ((head[0] == '[' && (head[second] == '{' || head[second] == ']')) ||
       (head[0] == '{' && head[second] == '"'))) {
    return read_json_table;
  }
  return named_as_beats || looks_like_beat_list(text) ? read_beat_list : read_marker_table;
}

}  // namespace

MapFile read_map_bytes(std::string_view bytes, const MapOptions& options, bool named_as_beats) {
  constexpr std::size_t kRiffHeader = 20;
  if (bytes.size() > kRiffHeader && bytes.starts_with("RIFF") && bytes.substr(8, 4) == "RMID") {
    bytes.remove_prefix(kRiffHeader);
  }
  if (bytes.starts_with("MThd")) {
    return read_midi(bytes, options);
  }
  const std::string text = with_lf_line_ends(decode(bytes, options.encoding));
  return reader_for(text, named_as_beats)(text, options);
}

}  // namespace beatd
