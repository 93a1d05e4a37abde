#pragma once

#include <functional>
#include <map>
#include <sstream>

#include "cli/export.hpp"
#include "cli/report.hpp"
#include "formats/formats.hpp"
#include "formats/lines.hpp"
#include "fuzz/wire_targets.hpp"
#include "import/score_builder.hpp"
#include "media/mp4_boxes.hpp"

namespace beatd::test {

using FuzzTarget = std::function<void(std::string_view bytes)>;

inline MapOptions fuzz_options() {
  return {.scale = {.fps = FrameRate{30, true}, .rate = SampleRate{}}};
}

/// Goes on to use the score, since a reader can also fail by letting a wild number through.
inline void use_map(MapFile map) {
  std::vector<MapFile> maps;
  maps.push_back(std::move(map));
  const Song song{{"fuzz", std::make_shared<const Score>(build_score({}, std::move(maps)))}};
  cli::text_report("", song);
  cli::show_text({}, {song}, {}, ".");
  cli::json_report("", song, 5);
}

inline FuzzTarget text_target(MapFile (*read)(std::string_view, const MapOptions&)) {
  return [read](std::string_view bytes) {
    use_map(read(with_lf_line_ends(decode(bytes)), fuzz_options()));
  };
}

/// Reads the timing, and then the notes of the last difficulty and of the only one.
inline FuzzTarget chart_target(MapFile (*read)(std::string_view, const MapOptions&), bool is_text) {
  return [=](std::string_view bytes) {
    const std::string text = is_text ? with_lf_line_ends(decode(bytes)) : std::string(bytes);
    const MapFile map = read(text, {});
    use_map(map);
    if (!map.about.difficulties.empty()) {
      use_map(read(text, {.note_tracks = {"all"}, .difficulty = map.about.difficulties.back()}));
    }
    use_map(read(text, {.note_tracks = {"all"}}));
  };
}

/// By the name of their folders in samples/ and fuzz/findings/. Each may throw Error, and no more.
inline std::map<std::string, FuzzTarget> fuzz_targets() {
  return {{"table", [](std::string_view bytes) { use_map(read_map_bytes(bytes, fuzz_options())); }},
          {"request", fuzz_request},
          {"topic", fuzz_topic},
          {"plan", fuzz_plan},
          {"score", fuzz_score_bytes},
          {"resume", fuzz_resume},
          {"json", text_target(read_json_table)},
          {"pro_tools", text_target(read_pro_tools)},
          {"osu", chart_target(read_osu, true)},
          {"stepmania", chart_target(read_stepmania, true)},
          {"chart", chart_target(read_chart, true)},
          {"beats", text_target(read_beat_list)},
          {"midi", chart_target(read_midi, false)},
          {"reaper", text_target(read_reaper_project)},
          {"live", [](std::string_view bytes) { use_map(read_live_set(bytes, {})); }},
          {"edl", text_target(read_edl)},
          {"subtitles", text_target(read_subtitles)},
          {"lyrics", text_target(read_lyrics)},
          {"cue_sheet", text_target(read_cue_sheet)},
          {"mp4",
           [](std::string_view bytes) {
             std::istringstream file{std::string(bytes)};
             read_mp4_format(file);
           }},
          {"chunks", [](std::string_view bytes) {
             std::istringstream file{std::string(bytes)};
             use_map(read_audio_chunks(file, {8000}, {}));
           }}};
}

}  // namespace beatd::test
