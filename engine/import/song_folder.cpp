#include "import/song_folder.hpp"

#include <fmt/format.h>

#include <ranges>
#include <set>

#include "beatd/words/text.hpp"
#include "formats/chart_notes.hpp"
#include "import/chart_audio.hpp"
#include "import/map_reading.hpp"
#include "input/files.hpp"
#include "media/decoder.hpp"

namespace beatd {
namespace {

namespace fs = std::filesystem;

/// Sorts the files of one folder into songs.
class FolderSorter {
 public:
  FolderSorter(const MapOptions& options, Listings& listings, std::vector<std::string>& left_out)
      : options_(options), listings_(listings), left_out_(left_out) {}

  std::vector<ListedSong> sort(std::vector<fs::path> files) {
    // Of two charts for one song, the newer format says more.
    std::ranges::stable_partition(files, [](const fs::path& file) {
      return ending_of(file) == ".ssc" || ending_of(file) == ".chart";
    });
    for (const fs::path& file : files) {
      if (kind_by_name(file) == FileKind::chart) {
        read_chart_file(file);
      }
    }
    for (const auto& [audio, charts] : charts_) {
      add_charted_song(charts);
    }
    std::vector<std::string> extras;
    for (const fs::path& file : files) {
      const FileKind kind = kind_by_name(file);
      if (kind == FileKind::chart || used_.contains(file)) {
        continue;
      }
      if (kind == FileKind::unplayable || kind == FileKind::other) {
        leave_out(file, kind == FileKind::other ? "it holds sound, but its name does not say so"
                                                : "beatd cannot play this kind of file");
      } else if (belongs_to_chart(file)) {
        extras.push_back(words::printable(as_utf8(file.filename())));
      } else {
        songs_.push_back({file});
      }
    }
    if (!extras.empty()) {
      left_out_.push_back(fmt::format("left out {} in {}: a folder with a chart is one song",
                                      fmt::join(extras, ", "),
                                      words::printable(as_utf8(files.front().parent_path()))));
    }
    return std::move(songs_);
  }

 private:
  struct Chart {
    fs::path path;
    std::string version;  ///< The difficulty of an osu! beatmap.
  };

  void leave_out(const fs::path& file, std::string_view cause) {
    left_out_.push_back(std::string("left out ") + file_error(file, cause).what());
  }

  void read_chart_file(const fs::path& file) try {
    const MapFile chart = read_map(file, {.encoding = options_.encoding});
    const std::vector<StemFile> audio = find_audio_of(chart, listings_);
    if (audio.empty()) {
      throw file_error(file, missing_audio_of(chart));
    }
    for (const StemFile& stem : audio) {
      used_.insert(stem.path);
      used_stems_.insert(lower_stem(stem.path));
    }
    const bool is_osu = chart.made_for == Mp3Player::osu;
    owns_folder_ = owns_folder_ || is_osu || is_guitar_chart(file);
    const auto& listed = chart.about.difficulties;
    charts_[audio.front().path].push_back({file, is_osu && !listed.empty() ? listed.front() : ""});
  } catch (const Error& error) {
    left_out_.push_back(std::string("left out ") + error.what());
    // One stem after another would be no song.
    owns_folder_ = owns_folder_ ||
                   (is_guitar_chart(file) && find_audio_of({.path = file}, listings_).size() > 1);
  }

  void add_charted_song(const std::vector<Chart>& charts) try {
    std::vector<Difficulty> versions;
    versions.reserve(charts.size());
    for (const Chart& chart : charts) {
      versions.push_back({"", chart.version});
    }
    MapFile choice;
    const auto chosen = charts.front().version.empty()
                            ? std::nullopt
                            : choose_difficulty(versions, "", options_, choice);
    songs_.push_back({charts[chosen.value_or(0)].path, choice.about.difficulties});
  } catch (const Error& error) {
    leave_out(charts.front().path, error.what());
  }

  /// osu! and Clone Hero keep hit sounds and crowds under any name. A StepMania chart may well lie
  /// among other songs, and so has only its video, its preview and copies of its song.
  [[nodiscard]] bool belongs_to_chart(const fs::path& file) const {
    return owns_folder_ || used_stems_.contains(lower_stem(file)) ||
           (!charts_.empty() &&
            (kind_by_name(file) == FileKind::video || lower_stem(file).contains("preview")));
  }

  const MapOptions& options_;
  Listings& listings_;
  std::vector<std::string>& left_out_;
  std::map<fs::path, std::vector<Chart>> charts_;  ///< By their audio.
  std::set<fs::path> used_;
  std::set<std::string> used_stems_;
  bool owns_folder_ = false;
  std::vector<ListedSong> songs_;
};

bool looks_like_music(const fs::directory_entry& entry) try {
  return !entry.path().filename().string().starts_with('.') && !entry.is_directory() &&
         (kind_by_name(entry.path()) != FileKind::other || begins_like_media(entry.path()));
} catch (const std::runtime_error&) {
  return false;
}

}  // namespace

void check_song_count(std::size_t songs) {
  if (songs > kMostSongs) {
    throw Error("a playlist can hold at most 20,000 songs");
  }
}

FolderContents songs_in(const fs::path& folder, const MapOptions& options, Listings& listings,
                        std::vector<std::string>& left_out) {
  constexpr std::size_t kMostFilesASong = 20;
  Confinement::check(folder);
  std::map<std::string, fs::path> files;
  std::vector<fs::path> sheets;
  for (fs::recursive_directory_iterator walk(folder, fs::directory_options::skip_permission_denied),
       end;
       walk != end; ++walk) {
    const fs::directory_entry& entry = *walk;
    // Even the names in a private folder are private.
    if (std::error_code ignored;
        entry.is_directory(ignored) && !Confinement::allows(entry.path())) {
      walk.disable_recursion_pending();
    } else if (entry.is_directory(ignored) && entry.is_symlink(ignored)) {
      left_out.push_back(std::string("left out ") +
                         file_error(entry, "a link to a folder is not followed").what());
    } else if (ending_of(entry) == ".csv" && !entry.path().filename().string().starts_with('.')) {
      sheets.push_back(entry);
    } else if (looks_like_music(entry)) {
      files.emplace(natural_key(entry), entry);
    }
    check_song_count(files.size() / kMostFilesASong);
  }
  std::map<fs::path, std::vector<fs::path>> by_folder;
  for (const auto& [key, file] : files) {
    by_folder[file.parent_path()].push_back(file);
  }
  std::map<std::string, ListedSong> in_order;
  for (auto& [parent, its_files] : by_folder) {
    for (const ListedSong& song :
         FolderSorter(options, listings, left_out).sort(std::move(its_files))) {
      in_order[natural_key(song.path)] = song;
    }
    check_song_count(in_order.size());
  }
  std::ranges::sort(sheets);
  return {in_order | std::views::values | std::views::as_rvalue | std::ranges::to<std::vector>(),
          std::move(sheets)};
}

}  // namespace beatd
