#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "cli/export.hpp"
#include "cli/report.hpp"
#include "cli/subcommands.hpp"
#include "import/map_reading.hpp"
#include "import/music.hpp"
#include "import/show_file.hpp"
#include "import/song_list.hpp"
#include "input/files.hpp"

namespace beatd::cli {
namespace {

struct Inspected {
  std::string title;
  Song song;
};

void add_show(const std::string& file, std::vector<Inspected>& found) {
  const Show show = read_show(file, {});
  for (const std::string& warning : show.warnings) {
    spdlog::warn(warning);
  }
  for (const auto& [name, segment] : show.segments) {
    found.push_back({fmt::format("{}: segments.{}", as_utf8(file), name), {*segment}});
  }
  for (const auto& [name, stinger] : show.stingers) {
    found.push_back({fmt::format("{}: stingers.{}", as_utf8(file), name), {*stinger.segment}});
  }
}

bool is_list(const std::string& file) {
  v1::Load load;
  load.set_path(file);
  return is_song_list(load);
}

/// Each map belongs to the song before it, or to the only song. With no song, each stands alone.
std::vector<v1::Load> group_files(const v1::Load& settings, const std::vector<std::string>& files) {
  std::vector<v1::Load> songs;
  std::vector<std::string> early_maps;
  for (const std::string& file : files) {
    if (is_show_file(file)) {
      continue;
    }
    if (is_list(file) || is_audio(file)) {
      songs.emplace_back(settings).set_path(file);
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
  if (files.empty() && !settings.has_bpm() && settings.maps().empty()) {
    throw Error("name a song, a tempo map or a cue file to inspect");
  }
  return files.empty() ? std::vector{settings} : songs;
}

Inspected inspected(std::string title, Song song) {
  for (const std::string& warning : song.warnings) {
    spdlog::warn(warning);
  }
  return {std::move(title), std::move(song)};
}

/// In a list, --loop is for the list.
Inspected inspect_song(v1::Load load, bool in_list) {
  const bool alone = load.path().empty() && !load.maps().empty();
  const std::string file = alone ? *load.maps().rbegin() : load.path();
  Listings listings;
  Song song = open_song(load, {}, Opening::to_inspect, Listening::if_tagged, listings);
  if (alone && song.has_audio_nearby) {
    load.set_path(file);
    load.mutable_maps()->RemoveLast();
    song = open_song(load, {}, Opening::to_inspect, Listening::if_tagged, listings);
  } else if (alone) {
    song.segment.name = as_utf8(std::filesystem::path(file).stem().string());
  }
  if (!in_list) {
    apply_loop(load, song);
  }
  return inspected(as_utf8(file), std::move(song));
}

void add_list(const v1::Load& load, std::vector<Inspected>& found) {
  std::vector<std::string> left_out;
  for (Song& song : read_song_list(load, {}, Opening::to_inspect, Listening::if_tagged, left_out)) {
    std::string title = as_utf8(song.path.string());
    found.push_back(inspected(std::move(title), std::move(song)));
  }
  std::ranges::for_each(left_out, [](auto& warning) { spdlog::warn(warning); });
}

void write_exports(const std::vector<Inspected>& found, const v1::Load& settings, bool is_playlist,
                   const InspectOptions& options) {
  if (!options.show.empty() && std::ranges::any_of(options.files, is_show_file)) {
    throw Error("--write-show takes songs and maps; a show file is editable as it is");
  }
  if (!options.labels.empty() && found.size() != 1) {
    throw Error("--write-labels takes one song, with its maps");
  }
  if (!options.show.empty()) {
    std::vector<Song> songs;
    std::ranges::transform(found, std::back_inserter(songs), &Inspected::song);
    const bool all_end =
        std::ranges::none_of(songs, [](const Song& song) { return song.files.empty(); });
    const Show show = show_of(songs, settings, is_playlist && all_end);
    write_new_file(options.show, show_text(show, songs, settings,
                                           std::filesystem::absolute(options.show).parent_path()));
  }
  if (!options.labels.empty()) {
    write_new_file(options.labels, labels_text(found.front().song.segment, options.until));
  }
}

}  // namespace

void inspect(const v1::Load& settings, const InspectOptions& options) {
  const bool exports = !options.show.empty() || !options.labels.empty();
  std::vector<Inspected> found;
  const auto report = [&] {
    for (const auto& [title, song] :
         exports ? std::vector<Inspected>{} : std::exchange(found, {})) {
      fmt::print("{}\n",
                 options.json ? json_report(title, song, options.until) : text_report(title, song));
    }
  };
  for (const std::string& file : options.files) {
    if (is_show_file(file)) {
      add_show(file, found);
      report();
    }
  }
  const std::vector<v1::Load> loads = group_files(settings, options.files);
  for (const v1::Load& load : loads) {
    if (is_song_list(load)) {
      add_list(load, found);
    } else {
      found.push_back(inspect_song(load, loads.size() > 1));
    }
    report();
  }
  write_exports(found, settings, loads.size() > 1 || std::ranges::any_of(loads, is_song_list),
                options);
}

}  // namespace beatd::cli
