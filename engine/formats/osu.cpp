// The timing of an osu! beatmap.
#include "beatd/words/text.hpp"
#include "formats/formats.hpp"
#include "formats/lines.hpp"
#include "formats/meter_changes.hpp"
#include "formats/timeline.hpp"

namespace beatd {
namespace {

struct OsuPoint {
  double seconds = 0;
  double bpm = 120;
  double beats_in_bar = 4;
  std::size_t line = 0;
};

/// Empty for an inherited point, which sets a slider's speed and no tempo.
std::optional<OsuPoint> read_timing_point(std::string_view line) {
  const auto fields = words::split(line, ',');
  if (fields.size() < 2) {
    throw Error("a timing point needs a time and a beat length");
  }
  if (fields.size() > 6 && words::trim(fields[6]) == "0") {
    return std::nullopt;
  }
  const auto beat_ms = words::to_number(fields[1]);
  if (!beat_ms) {
    need_number(fields[1], "a beat length");
  }
  if (*beat_ms < 0) {
    return std::nullopt;
  }
  const double seconds = need_number(fields[0], "a time in milliseconds") / 1000;
  const double beats = fields.size() > 2 ? need_number(fields[2], "a number of beats") : 4;
  return OsuPoint{to_seconds(words::checked_song_time(seconds)),
                  playable_bpm(60'000 / std::max(*beat_ms, 1.0)), beats == 0 ? 4 : beats};
}

/// Each point starts a bar. The beat that it cuts short counts as one.
Timing timing_of_points(std::vector<OsuPoint> points, MapFile& map) {
  constexpr double kTooNear = 0.010;  // A beat this close before a point is that point.
  std::ranges::stable_sort(points, {}, &OsuPoint::seconds);
  std::vector<TempoSection> sections;
  std::vector<MeterChange> meters;
  for (const OsuPoint& point : points) {
    Quarters quarter;
    if (!sections.empty()) {
      const TempoSection& last = sections.back();
      const double beats = std::ceil((point.seconds - last.seconds - kTooNear) * last.bpm / 60);
      quarter = last.quarter + std::max(0.0, beats);
      if (quarter == last.quarter) {
        sections.pop_back();
      }
    }
    sections.push_back({quarter, point.seconds, point.bpm});
    meters.push_back({quarter.count, point.beats_in_bar, 4, point.line});
  }
  return {TempoMap{std::move(sections)}, meters_from_changes(std::move(meters), map)};
}

}  // namespace

MapFile read_osu(std::string_view text, const MapOptions& /*options*/) {
  constexpr std::string_view kSignature = "osu file format v";
  MapFile map{.format = "osu! beatmap"};
  std::vector<OsuPoint> points;
  std::string section;
  double offset = 0;
  for_each_line(text, [&](std::string_view line, std::size_t number) {
    if (line.starts_with('[')) {
      section = words::lower(line);
    } else if (section.empty() && words::lower(line).starts_with(kSignature)) {
      // The game plays maps from before version 5 this much later.
      offset = need_number(line.substr(kSignature.size()), "a version") < 5 ? 0.024 : 0;
    } else if (const auto [key, value] = split_once(line, ':');
               section == "[general]" && words::lower(key) == "audiofilename") {
      map.audio = value;
    } else if (section == "[timingpoints]" && !line.starts_with("//")) {
      if (const auto point = read_timing_point(line)) {
        points.push_back({point->seconds + offset, point->bpm, point->beats_in_bar, number});
        check_mark_count(points.size());
      }
    }
  });
  if (points.empty()) {
    throw Error("it has no timing point that gives a tempo");
  }
  map.timing = timing_of_points(std::move(points), map);
  return map;
}

}  // namespace beatd
