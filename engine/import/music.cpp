#include "import/music.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <set>

#include "import/show_file.hpp"
#include "import/song_list.hpp"
#include "input/files.hpp"

namespace beatd {
namespace {

constexpr const char* kPlaylistName = "playlist";

/// The second `intro` is `intro (2)`, unless some song has that name of its own.
void rename_namesakes(std::vector<Song>& songs, std::map<std::string, int> counts) {
  std::set<std::string> taken;
  for (const Song& song : songs) {
    taken.insert(song.segment.name.text());
  }
  for (Song& song : songs) {
    const std::string own = song.segment.name.text();
    if (int& count = counts[own]; ++count > 1) {
      while (!taken.insert(fmt::format("{} ({})", own, count)).second) {
        ++count;
      }
      song.segment.name = fmt::format("{} ({})", own, count);
    }
  }
}

/// Resume files of version 1 may name a chart's song after its chart or audio file. They number
/// namesakes in the order of a list, and in a folder by the bytes of their paths.
std::map<std::string, std::string> former_names(const std::vector<Song>& songs,
                                                const v1::Load& load) {
  std::vector<const Song*> charted;
  for (const Song& song : songs) {
    if (!song.other_name.empty()) {
      charted.push_back(&song);
    }
  }
  if (std::error_code ignored;
      load.more_paths().empty() && std::filesystem::is_directory(load.path(), ignored)) {
    std::ranges::sort(charted, {}, &Song::path);
  }
  std::map<std::string, std::string> names;
  for (const bool by_audio : {false, true}) {
    std::map<std::string, int> counts;
    for (const Song* song : charted) {
      const std::string stem = as_utf8((by_audio ? song->files.front().path : song->path).stem());
      const int count = ++counts[stem];
      names.try_emplace(count > 1 ? fmt::format("{} ({})", stem, count) : stem,
                        song->segment.name.text());
    }
  }
  return names;
}

}  // namespace

Show read_music(const v1::Load& load, const ImportContext& context) {
  if (load.path().empty() && !load.has_bpm() && load.maps().empty()) {
    throw Error("there is nothing to play; name a song, or give --bpm for a silent clock");
  }
  if (is_song_list(load)) {
    std::vector<std::string> left_out;
    std::vector<Song> songs =
        read_song_list(load, context, Opening::when_near, Listening::later, left_out);
    Show show = show_of(songs, load, true);
    show.warnings.insert(show.warnings.end(), left_out.begin(), left_out.end());
    // Another order every evening, but the same render every time.
    show.seed = context.decoding == Decoding::to_the_end ? 1 : std::random_device{}();
    return show;
  }
  if (is_show_file(load.path())) {
    if (load.has_bpm() || !load.meter().empty() || load.has_first_downbeat_seconds() ||
        !load.maps().empty() || load.map_options().ByteSizeLong() > 0 || load.has_loop()) {
      throw Error(
          "a show gives each segment its own tempo, maps and loop; leave those options out");
    }
    return read_show(load.path(), context);
  }
  std::vector<Song> alone;
  Listings listings;
  Song& song =
      alone.emplace_back(open_song(load, context, Opening::at_once, Listening::now, listings));
  apply_loop(load, song);
  return show_of(alone, load, false);
}

Show show_of(std::vector<Song>& songs, const v1::Load& load, bool as_playlist) {
  rename_namesakes(songs, {{kPlaylistName, as_playlist ? 1 : 0}});
  Show show{.former_names = former_names(songs, load)};
  Playlist playlist{
      .name = kPlaylistName,
      .order = load.shuffle() ? Playlist::Order::shuffle : Playlist::Order::sequence,
      .loop = load.has_loop(),
      .wait = std::max(SongTime::zero(), words::checked_song_time(load.wait_seconds()))};
  for (Song& song : songs) {
    // In the order of a show file, so that they add up to the very same samples.
    std::ranges::sort(song.segment.stems, {}, &Stem::name);
    show.add(std::make_shared<const Segment>(song.segment));
    show.warnings.insert(show.warnings.end(), song.warnings.begin(), song.warnings.end());
    playlist.items.push_back({song.segment.name.text()});
  }
  if (as_playlist) {
    show.start = playlist.name;
    show.add(std::make_shared<const Playlist>(std::move(playlist)));
    show.rules.push_back({.leave = std::nullopt, .fade_out = {std::chrono::milliseconds{200}}});
    for (const Song& song : songs) {
      if (!song.other_name.empty()) {
        show.states.try_emplace(song.other_name, song.segment.name.text());
      }
    }
  }
  return show;
}

}  // namespace beatd
