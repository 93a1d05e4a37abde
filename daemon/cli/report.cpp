#include "cli/report.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "beatd/error.hpp"
#include "beatd/grid.hpp"
#include "beatd/words/text.hpp"
#include "formats/lines.hpp"
#include "input/files.hpp"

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
  const auto [start, end] = listed_part(segment, until);
  report["bpm"] = tempo.bpm_at({});
  report["meter"] = score.meters.sections().front().meter.name();
  for (const GridPoint& beat : grid_points(score, Grid::beat(), {start, end})) {
    const BeatPlace place = score.meters.place_at(score.meters.beat_start(beat.index));
    report["beats"].push_back({{"seconds", to_seconds(beat.time)},
                               {"bar", place.bar},
                               {"beat_in_bar", place.beat_in_bar}});
  }
  const double first = std::max(0.0, std::ceil(tempo.quarter_at(start).count - 1e-6));
  if (tempo.time_of({}) < start) {
    report["first_quarter"] = first;
  }
  for (Quarters quarter{tempo.time_of({}) < start ? first : 0}; tempo.time_of(quarter) < end;
       quarter = quarter + 1) {
    report["quarters"].push_back(to_seconds(tempo.time_of(quarter)));
  }
}

std::string dump(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::optional<Region> shown_loop(const Segment& segment) {
  auto loop = segment.loop ? segment.loop : segment.marked_loop;
  if (loop && (segment.loop || loop->end == kForever)) {
    loop->end = std::min(loop->end, segment.end());
  }
  return loop;
}

void add_about(const About& about, Json& report) {
  for (const auto& [key, text] : {std::pair{"title", &about.title},
                                  {"artist", &about.artist},
                                  {"difficulty", &about.difficulty}}) {
    if (!text->empty()) {
      report[key] = *text;
    }
  }
  if (about.preview) {
    report["preview_seconds"] = to_seconds(*about.preview);
  }
  if (!about.difficulties.empty()) {
    report["difficulties"] = about.difficulties;
  }
}

std::string about_text(const About& about) {
  std::string text = about.title.empty() ? "" : "\n  title  " + words::printable(about.title);
  text += about.artist.empty() ? "" : "\n  artist " + words::printable(about.artist);
  text += about.preview ? "\n  preview " + words::format_clock(to_seconds(*about.preview)) : "";
  std::vector<std::string> names;
  names.reserve(about.difficulties.size());
  for (const std::string& name : about.difficulties) {
    names.push_back(words::printable(name) + (name == about.difficulty ? " (chosen)" : ""));
  }
  return names.empty() ? text : fmt::format("{}\n  difficulties  {}", text, fmt::join(names, ", "));
}

std::string bar_and_time(const Score& score, SongTime time) {
  std::string text = fmt::format("{:>9}", words::format_clock(to_seconds(time)));
  if (score.tempo) {
    // Rounded before it is placed, so that a hair before a bar line is not beat 5.
    const BeatPlace place = score.meters.place_at(score.tempo->quarter_at(time) + 0.005);
    const double beat = place.beat_in_bar + std::floor(100 * place.phase) / 100;
    text += fmt::format("  {:<19}", fmt::format("bar {} beat {:g}", place.bar, beat));
  }
  return text;
}

}  // namespace

Region listed_part(const Segment& segment, std::optional<double> until) {
  const TempoMap& tempo = *segment.score->tempo;
  const SongTime end = until ? song_time(*until) + SongTime{1} : natural_end(segment);
  // Beats before the song are listed from bar 1, unless that is far back.
  const SongTime bar_one = tempo.time_of({});
  const SongTime start =
      bar_one < -std::chrono::hours{1} ? SongTime{} : std::min(SongTime{}, bar_one);
  if (tempo.quarter_at(end) - tempo.quarter_at(start) > kMostQuarters) {
    throw Error("that is more than two million beats; list fewer with --until");
  }
  return {start, end};
}

std::string json_report(const std::string& file, const Song& song, std::optional<double> until) {
  const Segment& segment = song.segment;
  Json report{
      {"file", file}, {"bpm", nullptr}, {"beats", Json::array()}, {"quarters", Json::array()}};
  if (segment.score->tempo) {
    add_beats(segment, until, report);
  }
  add_about(segment.about, report);
  if (song.stated_rate) {
    report["sample_rate"] = song.stated_rate->hertz;
  }
  if (!segment.stems.empty()) {
    const SampleRate rate = segment.stems.front().audio->rate();
    report["sample_rate"] = rate.hertz;
    report["frames"] = rate.frames(segment.length);
    if (const auto loop = shown_loop(segment)) {
      report["loop"] = {{"start_frame", rate.frames(loop->start)},
                        {"end_frame", rate.frames(loop->end)}};
    }
  }
  // The cues are written straight out, since a tree of a million would be slow to build.
  std::string text = dump(report);
  text.back() = ',';
  text += R"("cues":[)";
  for (const Cue& cue : segment.score->cues.all()) {
    fmt::format_to(std::back_inserter(text),
                   R"({}{{"name":{},"seconds":{},"duration_seconds":{},"payload":{}}})",
                   text.back() == '[' ? "" : ",", dump(cue.name), to_seconds(cue.time),
                   to_seconds(cue.duration), cue.payload.empty() ? "{}" : dump(cue.payload));
  }
  return text + "]}";
}

std::string text_report(const std::string& file, const Song& song) {
  const Segment& segment = song.segment;
  const Score& score = *segment.score;
  std::string text = file.empty() ? segment.name.text() : words::printable(file);
  for (const std::string& source : song.sources) {
    text += "\n  map    " + source;
  }
  text += about_text(segment.about);
  if (!segment.stems.empty()) {
    const SampleRate rate = segment.stems.front().audio->rate();
    text += fmt::format("\n  audio  {:>9}  {} frames at {} Hz",
                        words::format_clock(to_seconds(segment.length)),
                        rate.frames(segment.length), rate.hertz);
  }
  for (const StemFile& part : song.files) {
    if (const std::string path = as_utf8(part.path.string()); path != file) {
      text += "\n  plays  " + words::printable(path);
    }
  }
  if (segment.entry > SongTime::zero() || segment.exit < kForever) {
    text += fmt::format("\n  entry  {}", bar_and_time(score, segment.entry));
  }
  if (segment.exit < kForever) {
    text += fmt::format("\n  exit   {}", bar_and_time(score, segment.exit));
  }
  if (const auto loop = shown_loop(segment)) {
    text += fmt::format(
        "\n  loop   {}  {}", bar_and_time(score, loop->start),
        loop->end < kForever ? "until " + words::format_clock(to_seconds(loop->end)) : "");
  }
  if (score.tempo) {
    const TempoSection* before = nullptr;
    for (const TempoSection& section : score.tempo->sections()) {
      const double gap = before != nullptr ? gap_before(section, *before) : 0;
      before = &section;
      text += fmt::format("\n  tempo  {}  {:.7g} BPM{}",
                          bar_and_time(score, song_time(section.seconds)), section.bpm,
                          section.slope != 0 ? ", ramping to the next" : "");
      if (std::abs(gap) >= 0.001) {
        text += fmt::format(", after a {} of {:.3f}s", gap > 0 ? "stop" : "skip", std::abs(gap));
      }
    }
    for (const MeterSection& section : score.meters.sections()) {
      text += fmt::format("\n  meter  {}  {}, {} beats a bar",
                          bar_and_time(score, score.tempo->time_of(section.quarter)),
                          section.meter.name(), section.meter.beats());
    }
  } else {
    text +=
        song.is_listened_to
            ? "\n  tempo  none in its files, so it is listened to when played; see beatd analyze"
            : "\n  tempo  none";
  }
  for (const Cue& cue : score.cues.all()) {
    text +=
        fmt::format("\n  cue    {}  {}", bar_and_time(score, cue.time), words::printable(cue.name));
    if (cue.duration > SongTime::zero()) {
      text += ", until " + words::format_clock(to_seconds(cue.end()));
    }
    for (const auto& [key, value] : cue.payload) {
      text += fmt::format("  {}={}", words::printable(key), words::printable(as_cue_name(value)));
    }
  }
  return text;
}

}  // namespace beatd::cli
