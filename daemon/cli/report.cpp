#include "cli/report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "beatd/error.hpp"
#include "beatd/grid.hpp"
#include "beatd/wire/text.hpp"

namespace beatd::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr double kMostQuarters = 2'000'000;

/// With no audio: four bars past the last thing that the maps say.
SongTime natural_end(const Segment& segment) {
  const Score& score = *segment.score;
  if (segment.length < kForever) {
    return segment.length;
  }
  const Quarters last =
      std::max({score.tempo->sections().back().quarter, score.meters.sections().back().quarter,
                score.cues.all().empty() ? Quarters{}
                                         : score.tempo->quarter_at(score.cues.all().back().end())});
  return score.tempo->time_of(score.meters.bar_start(score.meters.place_at(last).bar + 4));
}

void add_beats(const Segment& segment, std::optional<double> until, Json& report) {
  const Score& score = *segment.score;
  const TempoMap& tempo = *score.tempo;
  const SongTime end = until ? song_time(*until) + SongTime{1} : natural_end(segment);
  const SongTime start = std::min(SongTime::zero(), tempo.time_of({}));
  if (tempo.quarter_at(end) - tempo.quarter_at(start) > kMostQuarters) {
    throw Error("that is more than two million beats; list fewer with --until");
  }
  report["bpm"] = tempo.bpm_at({});
  report["meter"] = score.meters.sections().front().meter.name();
  for (const GridPoint& beat : grid_points(score, Grid::beat(), {start, end})) {
    const BeatPlace place = score.meters.place_at(score.meters.beat_start(beat.index));
    report["beats"].push_back({{"seconds", to_seconds(beat.time)},
                               {"bar", place.bar},
                               {"beat_in_bar", place.beat_in_bar}});
  }
  for (Quarters quarter; tempo.time_of(quarter) < end; quarter = quarter + 1) {
    report["quarters"].push_back(to_seconds(tempo.time_of(quarter)));
  }
}

std::string bar_and_time(const Score& score, SongTime time) {
  std::string text = fmt::format("{:>9}", wire::format_clock(to_seconds(time)));
  if (score.tempo) {
    const BeatPlace place = score.meters.place_at(score.tempo->quarter_at(time));
    text += fmt::format(
        "  {:<19}", fmt::format("bar {} beat {:.3g}", place.bar, place.beat_in_bar + place.phase));
  }
  return text;
}

}  // namespace

std::string json_report(const std::string& file, const Segment& segment,
                        std::optional<double> until) {
  Json report{{"file", file},
              {"bpm", nullptr},
              {"beats", Json::array()},
              {"quarters", Json::array()},
              {"cues", Json::array()}};
  if (segment.score->tempo) {
    add_beats(segment, until, report);
  }
  Json& cues = report["cues"];
  for (const Cue& cue : segment.score->cues.all()) {
    cues.push_back({{"name", cue.name},
                    {"seconds", to_seconds(cue.time)},
                    {"duration_seconds", to_seconds(cue.duration)},
                    {"payload", cue.payload}});
  }
  if (!segment.stems.empty()) {
    const SampleRate rate = segment.stems.front().audio->rate();
    report["sample_rate"] = rate.hertz;
    report["frames"] = rate.frames(segment.length);
    if (segment.loop) {
      report["loop"] = {{"start_frame", rate.frames(segment.loop->start)},
                        {"end_frame", rate.frames(std::min(segment.loop->end, segment.end()))}};
    }
  }
  return report.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string text_report(const std::string& file, const Segment& segment) {
  const Score& score = *segment.score;
  std::string text = file.empty() ? segment.name.text() : wire::printable(file);
  if (!segment.stems.empty()) {
    const SampleRate rate = segment.stems.front().audio->rate();
    text += fmt::format("\n  audio  {:>9}  {} frames at {} Hz",
                        wire::format_clock(to_seconds(segment.length)), rate.frames(segment.length),
                        rate.hertz);
  }
  if (segment.entry > SongTime::zero() || segment.exit < kForever) {
    text += fmt::format("\n  entry  {}", bar_and_time(score, segment.entry));
  }
  if (segment.exit < kForever) {
    text += fmt::format("\n  exit   {}", bar_and_time(score, segment.exit));
  }
  if (score.tempo) {
    for (const TempoSection& section : score.tempo->sections()) {
      text += fmt::format("\n  tempo  {}  {:.7g} BPM{}",
                          bar_and_time(score, song_time(section.seconds)), section.bpm,
                          section.slope != 0 ? ", ramping to the next" : "");
    }
    for (const MeterSection& section : score.meters.sections()) {
      text += fmt::format("\n  meter  {}  {}, {} beats a bar",
                          bar_and_time(score, score.tempo->time_of(section.quarter)),
                          section.meter.name(), section.meter.beats());
    }
  } else {
    text += "\n  tempo  none";
  }
  for (const Cue& cue : score.cues.all()) {
    text +=
        fmt::format("\n  cue    {}  {}", bar_and_time(score, cue.time), wire::printable(cue.name));
    if (cue.duration > SongTime::zero()) {
      text += ", until " + wire::format_clock(to_seconds(cue.end()));
    }
    for (const auto& [key, value] : cue.payload) {
      text += fmt::format("  {}={}", wire::printable(key), wire::printable(value));
    }
  }
  return text;
}

}  // namespace beatd::cli
