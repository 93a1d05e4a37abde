#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "audio/decoder.hpp"
#include "beatd/grid.hpp"
#include "beatd/wire/text.hpp"
#include "cli/report.hpp"
#include "cli/subcommands.hpp"
#include "import/files.hpp"
#include "import/show_file.hpp"
#include "import/song_list.hpp"

namespace beatd::cli {
namespace {

/// Songs and maps are told apart by content. What is neither is judged by its name, so that
/// the error is about the right thing.
bool is_audio(const std::filesystem::path& path) {
  check_readable(path);
  try {
    return open_decoder(path) != nullptr;
  } catch (const Error&) {
    return has_audio_ending(path);
  }
}

void inspect_show(const std::string& file, const InspectOptions& options) {
  const Show show = read_show(file, Decoding::to_the_end);
  const auto print = [&](const std::string& title, const Segment& segment) {
    fmt::print("{}\n", options.json ? json_report(title, segment, options.until)
                                    : text_report(title, segment));
  };
  for (const auto& [name, segment] : show.segments) {
    print(fmt::format("{}: segments.{}", as_utf8(file), name), *segment);
  }
  for (const auto& [name, stinger] : show.stingers) {
    print(fmt::format("{}: stingers.{}", as_utf8(file), name), *stinger.segment);
  }
}

}  // namespace

void inspect(const v1::Load& settings, const InspectOptions& options) {
  // Each map belongs to the song before it, or to the only song. With no song, each stands alone.
  std::vector<v1::Load> songs;
  std::vector<std::string> early_maps;
  for (const std::string& file : options.files) {
    if (is_show_file(file)) {
      inspect_show(file, options);
    } else if (is_audio(file)) {
      songs.push_back(settings);
      songs.back().set_path(file);
    } else if (songs.empty()) {
      early_maps.push_back(file);
    } else {
      songs.back().add_maps(file);
    }
  }
  const bool has_song = !songs.empty();
  for (const std::string& map : early_maps) {
    (has_song ? songs.front() : songs.emplace_back(settings)).add_maps(map);
  }
  if (songs.empty() && !options.files.empty()) {
    return;
  }
  if (songs.empty() && !settings.has_bpm() && settings.maps().empty()) {
    throw Error("name a song, a tempo map or a cue file to inspect");
  }
  if (songs.empty()) {
    songs.push_back(settings);
  }

  for (const v1::Load& load : songs) {
    const Song song = open_song(load, Decoding::to_the_end);
    for (const std::string& warning : song.warnings) {
      spdlog::warn(warning);
    }
    const std::string file =
        as_utf8(!load.path().empty() || load.maps().empty() ? load.path()
                                                            : load.maps(load.maps_size() - 1));
    fmt::print("{}\n", options.json ? json_report(file, *song.segment, options.until)
                                    : text_report(file, *song.segment));
  }
}

}  // namespace beatd::cli
