#include "import/chart_audio.hpp"

#include <map>

#include "formats/lines.hpp"
#include "import/map_reading.hpp"
#include "input/files.hpp"

namespace beatd {
namespace {

std::string lower_stem(const std::filesystem::path& path) {
  return words::lower(path.stem().string());
}

/// By their names in lower case.
std::map<std::string, std::filesystem::path> files_beside(const std::filesystem::path& file) {
  std::map<std::string, std::filesystem::path> files;
  std::error_code unreadable;
  for (const auto& entry :
       std::filesystem::directory_iterator(file.parent_path() / ".", unreadable)) {
    files[words::lower(entry.path().filename().string())] =
        file.parent_path() / entry.path().filename();
  }
  return files;
}

}  // namespace

std::vector<StemFile> find_audio_of(const MapFile& chart) {
  static constexpr std::array kStems{"song",   "guitar",   "rhythm",  "bass",    "keys",
                                     "drums",  "drums_1",  "drums_2", "drums_3", "drums_4",
                                     "vocals", "vocals_1", "vocals_2"};
  const std::filesystem::path named = path_from(chart.path, chart.audio);
  std::map<std::string, std::filesystem::path> songs;
  for (const auto& [name, path] : files_beside(chart.audio.empty() ? chart.path : named)) {
    // The file that is named wins over one of its stem, which a converter may have left.
    if (name == words::lower(named.filename().string()) ||
        (has_audio_ending(path) && !songs.contains(lower_stem(path)))) {
      songs[lower_stem(path)] = path;
    }
  }
  std::vector<StemFile> stems;
  for (const char* stem : kStems) {
    if (lower_stem(chart.path) == "notes" && songs.contains(stem)) {
      stems.push_back({stem, songs[stem]});
    }
  }
  for (const std::string& stem : {lower_stem(named), lower_stem(chart.path)}) {
    if (stems.empty() && songs.contains(stem)) {
      stems.push_back({"", songs[stem]});
    }
  }
  if (stems.size() == 1) {
    stems.front().name.clear();
  }
  return stems;
}

void apply_song_ini(MapFile& chart) {
  if (!chart.timing || lower_stem(chart.path) != "notes") {
    return;
  }
  const std::filesystem::path ini = files_beside(chart.path)["song.ini"];
  try {
    for_each_line(ini.empty() ? "" : with_lf_line_ends(decode(read_bytes(ini))),
                  [&](std::string_view line, std::size_t /*number*/) {
                    const auto [key, value] = split_once(line, '=');
                    if (words::lower(key) == "delay" && !value.empty() && value != "0") {
                      chart.timing->tempo.start_at(need_number(value, "in milliseconds") / 1000);
                    }
                  });
  } catch (const LineError& error) {
    throw file_error(ini, error.what(), error.line);
  }
}

}  // namespace beatd
