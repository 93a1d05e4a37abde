// A CUE sheet, which divides one audio file into tracks. Each track is a span, named by its title.
#include <fmt/core.h>

#include "formats/formats.hpp"
#include "formats/lines.hpp"

namespace beatd {
namespace {

/// Minutes, seconds and frames, of which a compact disc has 75 a second.
SongTime disc_time(std::string_view text) {
  const auto parts = words::split(text, ':');
  const auto part = [&](std::size_t index, double limit) {
    const double number = parts.size() == 3 ? words::to_number(parts[index]).value_or(-1) : -1;
    if (number < 0 || number >= limit) {
      throw Error(fmt::format("'{}' is not minutes, seconds and frames up to 74, as in 03:20:15",
                              words::printable(text)));
    }
    return number;
  };
  return song_time(part(0, 100'000) * 60 + part(1, 60) + part(2, 75) / 75);
}

struct DiscTrack {
  std::string_view number{};
  std::string_view title{};
  std::string_view performer{};
  std::optional<SongTime> start{};
  std::size_t line = 0;
};

}  // namespace

MapFile read_cue_sheet(std::string_view text, const MapOptions& options) {
  MapFile map{.format = "CUE sheet"};
  std::vector<DiscTrack> tracks(1);  // The first stands for the whole disc.
  for_each_line(text, [&](std::string_view line, std::size_t number) {
    const std::size_t space = std::min(line.find_first_of(" \t"), line.size());
    const std::string key = words::lower(line.substr(0, space));
    const std::string_view value = words::trim(line.substr(space));
    const auto [index, rest] = split_once(value, ' ');
    if (key == "file" && !map.audio.empty()) {
      throw Error("it has several audio files, and each one's times start again; play the folder");
    }
    if (key == "file") {
      map.audio = unquoted(value.ends_with('"') ? value : value.substr(0, value.rfind(' ')));
    } else if (key == "track") {
      tracks.push_back({.number = index, .line = number});
      check_mark_count(tracks.size());
    } else if (key == "title" || key == "performer") {
      (key == "title" ? tracks.back().title : tracks.back().performer) = unquoted(value);
    } else if (key == "index" && words::to_number(index) == 1) {
      tracks.back().start = disc_time(rest);
    }
  });
  map.about = {.title = std::string(tracks[0].title), .artist = std::string(tracks[0].performer)};
  for (auto track = tracks.begin() + 1; track != tracks.end(); ++track) {
    if (!track->start) {
      throw LineError("this track has no INDEX 01, which says where it starts", track->line);
    }
    CueMark cue{.name = track->title.empty() ? as_cue_name(fmt::format("Track {}", track->number))
                                             : as_cue_name(track->title),
                .at = *track->start,
                .payload = {{"track", std::string(track->number)}},
                .line = track->line};
    if (track + 1 != tracks.end()) {
      cue.end = track[1].start.value_or(*track->start);
    } else if (options.song_length < kForever) {
      cue.end = std::max(*track->start, options.song_length);
    }
    if (!track->performer.empty()) {
      cue.payload["performer"] = track->performer;
    }
    map.add(std::move(cue));
  }
  return map;
}

}  // namespace beatd
