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

/// Returns whether it is doubtful.
bool analyze_song(const std::filesystem::path& path, const BeatHints& hints,
                  const AnalyzeOptions& options) {
  const FoundBeats found = find_beats({path}, hints);
  const auto timing = found.timing(hints);
  const auto score =
      std::make_shared<const Score>(timing ? Score{timing->tempo, timing->meters, {}} : Score{});
  const std::string name = as_utf8(path.string());
  if (options.json) {
    const auto audio = LazyAudio::open(path, Decoding::in_background);
    const SongTime length =
        audio->length() < kForever ? audio->length() : song_time(found.length_seconds);
    std::string json = json_report(name, {{"", score, length, {{"", audio}}}}, std::nullopt);
    json.pop_back();
    fmt::print(R"({},"confidence":{:.3f},"steady":{}}})"
               "\n",
               json, found.confidence, found.steady_bpm.has_value());
  } else {
    fmt::print("{}: {}\n", words::printable(name), describe(found, hints));
  }
  static_cast<void>(std::fflush(stdout));
  if (options.save && timing) {
    write_new_file(std::filesystem::path(path).replace_extension(".csv"), tempo_table(*score));
  }
  return found.is_doubtful();
}

}  // namespace

void analyze(const AnalyzeOptions& options) {
  const BeatHints hints = hints_of(options);
  std::vector<std::filesystem::path> songs;
  for (const std::string& path : options.songs) {
    std::error_code ignored;
    std::ranges::copy(
        std::filesystem::is_directory(path, ignored) ? songs_in(path) : AudioPaths{path},
        std::back_inserter(songs));
  }
  std::string doubtful;
  std::size_t failures = 0;
  for (const auto& song : songs) {
    try {
      doubtful += analyze_song(song, hints, options)
                      ? "\n  " + words::printable(as_utf8(song.string()))
                      : "";
    } catch (const Error& error) {
      if (songs.size() == 1) {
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
  if (failures > 0 || songs.empty()) {
    throw Error(songs.empty() ? "there are no songs there"
                              : fmt::format("{} of {} songs failed", failures, songs.size()));
  }
}

}  // namespace beatd::cli
