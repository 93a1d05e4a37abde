#include "import/song_list.hpp"

#include <fmt/core.h>

#include <charconv>

#include "beatd/words/text.hpp"
#include "conductor/show.hpp"
#include "import/map_reading.hpp"
#include "input/files.hpp"

namespace beatd {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostSongs = 20'000;

bool is_m3u(const fs::path& path) {
  return ending_of(path) == ".m3u" || ending_of(path) == ".m3u8";
}

/// Some players write their entries as file:// addresses, with %20 for a space.
std::string without_url_form(std::string_view entry) {
  if (!entry.starts_with("file://")) {
    return std::string(entry);
  }
  std::string path;
  for (entry.remove_prefix(7); !entry.empty();) {
    unsigned char byte = 0;
    const bool escaped =
        entry.size() >= 3 && entry[0] == '%' &&
        std::from_chars(entry.data() + 1, entry.data() + 3, byte, 16).ptr == entry.data() + 3;
    path += escaped ? static_cast<char>(byte) : entry[0];
    entry.remove_prefix(escaped ? 3 : 1);
  }
  return path;
}

/// The audio files in a Clone Hero folder are the stems of its chart.
fs::path chart_or(const fs::path& audio) {
  for (const char* name : {"notes.chart", "notes.mid"}) {
    if (std::error_code ignored; fs::exists(audio.parent_path() / name, ignored)) {
      return audio.parent_path() / name;
    }
  }
  return audio;
}

void check_count(std::size_t songs) {
  if (songs > kMostSongs) {
    throw Error("a playlist can hold at most 20,000 songs");
  }
}

class ListBuilder {
 public:
  ListBuilder(const v1::Load& load, const ImportContext& context, bool listens,
              std::vector<std::string>& warnings)
      : load_(load), context_(context), listens_(listens), warnings_(warnings) {}

  void add(const fs::path& path) {
    Confinement::check(path);
    if (is_m3u(path)) {
      add_m3u(path);
    } else if (std::error_code ignored; fs::is_directory(path, ignored)) {
      add_folder(path);
    } else {
      add_song(path);
    }
  }

  std::vector<Song> finish() {
    return songs_.empty() ? throw file_error(load_.path(), "there are no songs in it")
                          : std::move(songs_);
  }

 private:
  void add_m3u(const fs::path& list) {
    const std::string text = read_text(list);
    std::size_t number = 0;
    for (const std::string_view line : words::split(text, '\n')) {
      ++number;
      try {
        if (const auto entry = words::trim(line); !entry.empty() && entry[0] != '#') {
          add_song(path_from(list, without_url_form(entry)));
        }
      } catch (const Error& error) {
        throw file_error(list, error.what(), number);
      }
    }
  }

  void add_folder(const fs::path& folder) {
    std::vector<fs::path> songs = songs_in(folder);
    std::ranges::transform(songs, songs.begin(), chart_or);
    std::ranges::sort(songs);
    songs.erase(std::unique(songs.begin(), songs.end()), songs.end());
    for (const fs::path& song : songs) {
      try {
        add_song(song);
      } catch (const Error& error) {
        context_.throw_if_stopped();
        warnings_.push_back(std::string("left out ") + error.what());
      }
    }
  }

  void add_song(const fs::path& path) {
    check_count(songs_.size() + 1);
    Confinement::check(path);
    v1::Load settings = load_;
    settings.set_path(path);
    if (const auto map = map_beside(path)) {
      settings.add_maps(*map);
    }
    const bool can_wait = !songs_.empty() && context_.decoding == Decoding::in_background;
    Song song = open_song(settings, context_, Opening::when_near,
                          !listens_  ? Listening::never
                          : can_wait ? Listening::later
                                     : Listening::now);
    if (song.segment.length < kShortestLoop) {
      throw file_error(path, "a song in a playlist must be at least 50ms long");
    }
    songs_.push_back(std::move(song));
  }

  const v1::Load& load_;
  const ImportContext& context_;
  bool listens_;
  std::vector<std::string>& warnings_;
  std::vector<Song> songs_;
};

}  // namespace

std::vector<fs::path> songs_in(const fs::path& folder) {
  Confinement::check(folder);
  std::vector<fs::path> songs;
  for (fs::recursive_directory_iterator walk(folder, fs::directory_options::skip_permission_denied),
       end;
       walk != end; ++walk) {
    const fs::directory_entry& entry = *walk;
    // Even the names in a private folder are private.
    if (std::error_code ignored;
        entry.is_directory(ignored) && !Confinement::allows(entry.path())) {
      walk.disable_recursion_pending();
    }
    if (has_audio_ending(entry.path()) && !entry.path().filename().string().starts_with('.')) {
      songs.push_back(entry.path());
    }
    check_count(songs.size());
  }
  std::ranges::sort(songs);
  return songs;
}

bool is_show_file(const fs::path& path) { return ending_of(path) == ".toml"; }

bool is_song_list(const v1::Load& load) {
  std::error_code ignored;
  return !load.more_paths().empty() || is_m3u(load.path()) ||
         fs::is_directory(load.path(), ignored);
}

std::optional<fs::path> map_beside(const fs::path& song) {
  const fs::path map = fs::path(song).replace_extension(".csv");
  std::error_code ignored;
  return fs::exists(map, ignored) ? std::optional(map) : std::nullopt;
}

std::vector<Song> read_song_list(const v1::Load& load, const ImportContext& context, bool listens,
                                 std::vector<std::string>& warnings) {
  if (!load.maps().empty() || load.loop().has_start() || load.loop().has_end()) {
    throw Error(
        "--map, --loop-from and --loop-to are for one song; in a playlist, put each song's map "
        "beside it as a .csv");
  }
  ListBuilder builder(load, context, listens, warnings);
  builder.add(load.path());
  for (const std::string& path : load.more_paths()) {
    builder.add(path);
  }
  return builder.finish();
}

}  // namespace beatd
