#include <spdlog/spdlog.h>

#include "analysis/listening.hpp"
#include "beatd/words/text.hpp"
#include "cli/export.hpp"
#include "cli/report.hpp"
#include "cli/subcommands.hpp"
#include "import/song_list.hpp"
#include "input/files.hpp"

namespace beatd::cli {
namespace {

BeatHints hints_of(const AnalyzeOptions& options) {
  BeatHints hints;
  if (const auto ends = words::split(options.bpm, '-'); ends.size() == 2) {
    hints.range = {words::parse_bpm(ends[0]), words::parse_bpm(ends[1])};
    if (hints.range->lowest >= hints.range->highest || hints.range->lowest < 20 ||
        hints.range->highest > 500) {
      throw Error("a range of tempo goes upwards, within 20-500");
    }
  } else if (!options.bpm.empty()) {
    hints.bpm = words::parse_bpm(options.bpm);
    if (*hints.bpm < 20 || *hints.bpm > 500) {
      throw Error("beats can be looked for from 20 to 500 BPM");
    }
  }
  if (!options.meter.empty()) {
    hints.meter = words::parse_meter(options.meter);
    if (const auto& groups = hints.meter->groups();
        std::ranges::min(groups) != std::ranges::max(groups)) {
      throw Error("only beats of one length can be looked for; spell it as in 1+1+1+1+1+1+1/8");
    }
  }
  return hints;
}

/// Reads what is named as `play` would, and counts what cannot be read.
std::vector<Song> read_songs(const AnalyzeOptions& options, std::size_t& failures) {
  std::vector<Song> songs;
  Listings listings;
  for (const std::string& path : options.songs) {
    v1::Load load;
    load.set_path(path);
    *load.mutable_map_options() = options.maps;
    std::vector<std::string> left_out;
    try {
      if (is_song_list(load)) {
        std::ranges::move(
            read_song_list(load, {}, Opening::when_near, Listening::by_caller, left_out),
            std::back_inserter(songs));
      } else {
        songs.push_back(open_song(load, {}, Opening::when_near, Listening::by_caller, listings));
      }
    } catch (const Error& error) {
      if (options.songs.size() == 1) {
        throw;
      }
      ++failures;
      left_out.clear();
      spdlog::error(error.what());
    }
    std::ranges::for_each(left_out, [](auto& warning) { spdlog::warn(warning); });
  }
  return songs;
}

/// Returns whether it is doubtful.
bool analyze_song(Song song, BeatHints hints, const AnalyzeOptions& options) {
  std::ranges::for_each(song.warnings, [](auto& warning) { spdlog::warn(warning); });
  hints.tagged_bpm = song.tagged_bpm;
  const FoundBeats found = find_beats(song.paths(), hints);
  const auto timing = found.timing(hints);
  const std::string name = as_utf8(song.path.string());
  Segment& segment = song.segment;
  if (const auto& given = segment.score->tempo) {
    spdlog::warn("{}: its files give {:.7g} BPM from {}, which is what plays",
                 words::printable(name), given->bpm_at({}),
                 words::format_clock(to_seconds(given->time_of({}))));
  }
  segment.score = std::make_shared<const Score>(
      timing ? Score{timing->tempo, timing->meters, segment.score->cues}
             : Score{std::nullopt, {}, segment.score->cues});
  if (options.json) {
    segment.length = segment.length < kForever ? segment.length : song_time(found.length_seconds);
    std::string json = json_report(name, song, std::nullopt);
    json.pop_back();
    fmt::print(R"({},"confidence":{:.3f},"steady":{}}})"
               "\n",
               json, found.confidence, found.steady_bpm.has_value());
  } else {
    fmt::print("{}: {}\n", words::printable(name), describe(found, hints));
  }
  static_cast<void>(std::fflush(stdout));
  if (options.save && timing) {
    Listings listings;
    if (const auto sheet = sheet_beside(song, listings)) {
      throw file_error(*sheet,
                       "the song's cue sheet exists already, and is never replaced; rename "
                       "it, save again, and name both files with --map");
    }
    write_new_file(std::filesystem::path(song.path).replace_extension(".csv"),
                   tempo_table(*segment.score));
  }
  return found.is_doubtful();
}

}  // namespace

void analyze(const AnalyzeOptions& options) {
  const BeatHints hints = hints_of(options);
  std::size_t failures = 0;
  const std::vector<Song> songs = read_songs(options, failures);
  const std::size_t count = songs.size() + failures;
  std::string doubtful;
  for (const Song& song : songs) {
    try {
      doubtful += analyze_song(song, hints, options)
                      ? "\n  " + words::printable(as_utf8(song.path.string()))
                      : "";
    } catch (const Error& error) {
      if (count == 1) {
        throw;
      }
      ++failures;
      spdlog::error(error.what());
    }
  }
  if (songs.size() > 1 && !doubtful.empty()) {
    fmt::print(options.json ? stderr : stdout, "Doubtful; listen with --click, or give a hint:{}\n",
               doubtful);
  }
  if (failures > 0) {
    throw Error(fmt::format("{} of {} songs failed", failures, count));
  }
}

}  // namespace beatd::cli
