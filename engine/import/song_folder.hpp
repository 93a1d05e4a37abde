#pragma once

#include <vector>

#include "formats/map_file.hpp"
#include "import/file_names.hpp"

namespace beatd {

constexpr std::size_t kMostSongs = 20'000;

struct ListedSong {
  std::filesystem::path path;               ///< Of its audio, or of its chart.
  std::vector<std::string> difficulties{};  ///< Set if each has a file of its own, as in osu!.
};

struct FolderContents {
  std::vector<ListedSong> songs;
  std::vector<std::filesystem::path> sheets;  ///< Every .csv file.
};

/// The songs in a folder and its subfolders, in natural order. A chart and its audio are one song.
/// All else that looks like music is named in `left_out`. Throws Error past the limit.
FolderContents songs_in(const std::filesystem::path& folder, const MapOptions& options,
                        Listings& listings, std::vector<std::string>& left_out);

/// Throws Error past the limit.
void check_song_count(std::size_t songs);

}  // namespace beatd
