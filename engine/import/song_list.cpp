#include "import/song_list.hpp"

#include <fmt/format.h>

#include <charconv>
#include <set>

#include "beatd/words/text.hpp"
#include "conductor/show.hpp"
#include "import/map_reading.hpp"
#include "import/song_folder.hpp"
#include "input/files.hpp"

namespace beatd {
namespace {

namespace fs = std::filesystem;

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

class ListBuilder {
 public:
  ListBuilder(const v1::Load& load, const ImportContext& context, Opening opening,
              Listening listening, std::vector<std::string>& warnings)
      : load_(load),
        context_(context),
        opening_(opening),
        listening_(listening),
        warnings_(warnings) {}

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
    if (songs_.empty()) {
      constexpr std::size_t kMostCauses = 3;
      warnings_.resize(std::min(warnings_.size(), kMostCauses));
      warnings_.insert(warnings_.begin(), warnings_.empty()
                                              ? "there are no songs in it"
                                              : "there are no songs in it that can play");
      throw file_error(load_.path(), fmt::format("{}", fmt::join(warnings_, "; ")));
    }
    return std::move(songs_);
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
    const auto [songs, sheets] =
        songs_in(folder, map_options(load_.map_options()), listings_, warnings_);
    std::set<fs::path> taken;
    for (const ListedSong& song : songs) {
      try {
        add_song(song.path);
        taken.insert(songs_.back().sheet);
        if (!song.difficulties.empty()) {
          songs_.back().segment.about.difficulties = song.difficulties;
        }
      } catch (const Error& error) {
        context_.throw_if_stopped();
        warnings_.push_back(std::string("left out ") + error.what());
      }
    }
    for (const fs::path& sheet : sheets) {
      if (!taken.contains(sheet)) {
        warnings_.emplace_back(
            file_error(sheet, "no song that plays has its name, so it is not used").what());
      }
    }
  }

  void add_song(const fs::path& path) {
    check_song_count(songs_.size() + 1);
    Confinement::check(path);
    v1::Load settings = load_;
    settings.set_path(path);
    const bool can_wait = !songs_.empty() && context_.decoding == Decoding::in_background;
    Song song = open_song(settings, context_, opening_,
                          listening_ == Listening::later && !can_wait ? Listening::now : listening_,
                          listings_);
    if (song.segment.length < kShortestLoop) {
      throw file_error(path, "a song in a playlist must be at least 50ms long");
    }
    songs_.push_back(std::move(song));
  }

  const v1::Load& load_;
  const ImportContext& context_;
  Opening opening_;
  Listening listening_;
  Listings listings_;
  std::vector<std::string>& warnings_;
  std::vector<Song> songs_;
};

}  // namespace

bool is_show_file(const fs::path& path) { return ending_of(path) == ".toml"; }

bool is_song_list(const v1::Load& load) {
  std::error_code ignored;
  return !load.more_paths().empty() || is_m3u(load.path()) ||
         fs::is_directory(load.path(), ignored);
}

std::vector<Song> read_song_list(const v1::Load& load, const ImportContext& context,
                                 Opening opening, Listening listening,
                                 std::vector<std::string>& warnings) {
  if (!load.maps().empty() || load.loop().has_start() || load.loop().has_end()) {
    throw Error(
        "--map, --loop-from and --loop-to are for one song; in a playlist, put each song's map "
        "beside it as a .csv");
  }
  ListBuilder builder(load, context, opening, listening, warnings);
  builder.add(load.path());
  for (const std::string& path : load.more_paths()) {
    builder.add(path);
  }
  return builder.finish();
}

}  // namespace beatd
