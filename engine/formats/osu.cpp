// The timing and notes of an osu! beatmap.
#include <map>

#include "beatd/words/text.hpp"
#include "formats/chart_notes.hpp"
#include "formats/formats.hpp"
#include "formats/lines.hpp"
#include "formats/meter_changes.hpp"
#include "formats/timeline.hpp"

namespace beatd {
namespace {

struct OsuPoint {
  double seconds = 0;
  double beat_seconds = 0.5;
  double beats_in_bar = 4;
  std::size_t line = 0;
};

/// Each point starts a bar. The beat that it cuts short counts as one, unless the point comes so
/// soon after that it only puts that beat right.
Timing timing_of_points(const std::vector<OsuPoint>& points, MapFile& map) {
  std::vector<TempoSection> sections;
  std::vector<MeterChange> meters;
  for (const OsuPoint& point : points) {
    Quarters quarter;
    if (!sections.empty()) {
      const TempoSection& last = sections.back();
      const double too_near = std::clamp(60 / last.bpm / 8, 0.010, 0.050);  // Seconds.
      const double beats = std::ceil((point.seconds - last.seconds - too_near) * last.bpm / 60);
      quarter = last.quarter + std::max(0.0, beats);
      if (quarter == last.quarter) {
        sections.pop_back();
      }
    }
    doubt_slow_tempo(60 / point.beat_seconds, map, point.line);
    sections.push_back({quarter, point.seconds, playable_bpm(60 / point.beat_seconds)});
    meters.push_back({quarter.count, point.beats_in_bar, 4, point.line});
  }
  return {TempoMap{std::move(sections)}, meters_from_changes(std::move(meters), map)};
}

double osu_seconds(std::string_view milliseconds) {
  return to_seconds(
      words::checked_song_time(need_number(milliseconds, "a time in milliseconds") / 1000));
}

class OsuReader {
 public:
  explicit OsuReader(const MapOptions& options) : options_(options) {}

  void read(std::string_view line, std::size_t number) {
    constexpr std::string_view kSignature = "osu file format v";
    if (line.starts_with('[')) {
      section_ = words::lower(line);
    } else if (line.starts_with("//")) {
      return;
    } else if (section_.empty() && words::lower(line).starts_with(kSignature)) {
      is_early_ = need_number(line.substr(kSignature.size()), "a version") < 5;
    } else if (section_ == "[general]" || section_ == "[metadata]" || section_ == "[difficulty]") {
      const auto [key, value] = split_once(line, ':');
      settings_[words::lower(key)] = value;
    } else if (section_ == "[timingpoints]") {
      read_timing_point(words::split(line, ','), number);
    } else if (section_ == "[hitobjects]" && !options_.note_tracks.empty()) {
      objects_.emplace_back(line, number);
    }
    check_mark_count(points_.size() + speeds_.size() + objects_.size() + settings_.size());
  }

  MapFile finish() {
    if (points_.empty()) {
      throw Error("it has no timing point that gives a tempo");
    }
    std::ranges::stable_sort(points_, {}, &OsuPoint::seconds);
    map_.timing = timing_of_points(points_, map_);
    map_.audio = settings_["audiofilename"];
    map_.about = {.title = std::string(settings_["title"]),
                  .artist = std::string(settings_["artist"])};
    if (const double preview = setting("previewtime", -1); preview >= 0 && preview < 1e9) {
      map_.about.preview = song_time(preview / 1000);
    }
    choose_difficulty({{"", std::string(settings_["version"])}}, "", options_, map_);
    for (const auto& object : objects_) {
      at_line(object.second, [&] { add_object(words::split(object.first, ','), object.second); });
    }
    if (is_early_) {
      map_.delay(0.024);  // The game plays maps from before version 5 this much later.
    }
    return std::move(map_);
  }

 private:
  double setting(const std::string& key, double otherwise) {
    return words::to_number(settings_[key]).value_or(otherwise);
  }

  /// An inherited point sets the speed of sliders, and no tempo.
  void read_timing_point(const std::vector<std::string_view>& fields, std::size_t line) {
    if (fields.size() < 2) {
      throw Error("a timing point needs a time and a beat length");
    }
    const double seconds = osu_seconds(fields[0]);
    const bool inherited = fields.size() > 6 && words::trim(fields[6]) == "0";
    const auto beat_ms = words::to_number(fields[1]);
    if (inherited || beat_ms.value_or(0) < 0) {
      speeds_[seconds] = beat_ms.value_or(0) < 0 ? std::clamp(-100 / *beat_ms, 0.1, 10.0) : 1;
    } else if (words::lower(words::trim(fields[1])) == "nan") {
      map_.warn("this timing point has no beat length, and is left out, as in the game", line);
    } else {
      const double beats = fields.size() > 2 ? need_number(fields[2], "a number of beats") : 4;
      const double length = beat_ms ? *beat_ms : need_number(fields[1], "a beat length");
      points_.push_back({seconds, std::max(length, 1.0) / 1000, beats == 0 ? 4 : beats, line});
      speeds_.try_emplace(seconds, 1);
    }
  }

  /// Of all its passes. A slider moves by hundreds of pixels a beat.
  double slider_seconds(double start, const std::vector<std::string_view>& fields) {
    const auto point = std::ranges::upper_bound(points_, start, {}, &OsuPoint::seconds);
    const auto speed = speeds_.upper_bound(start);
    const double per_beat = 100 * std::clamp(setting("slidermultiplier", 1.4), 0.4, 3.6) *
                            (speed == speeds_.begin() ? 1 : std::prev(speed)->second);
    if (fields.size() < 8) {
      throw Error("this slider gives no length");
    }
    return std::max(1.0, need_number(fields[6], "a number of slides")) *
           std::max(0.0, need_number(fields[7], "a slider's length")) / per_beat *
           (point == points_.begin() ? point : point - 1)->beat_seconds;
  }

  /// In mania a lane is a column, and in taiko the rim is lane 1. The other modes have one lane.
  int lane_of(const std::vector<std::string_view>& fields) {
    constexpr std::int64_t kWhistleOrClap = 2 | 8;
    if (const double mode = setting("mode", 0); mode != 3) {
      return mode == 1 && (std::llround(need_number(fields[4], "a sound")) & kWhistleOrClap) != 0
                 ? 1
                 : 0;
    }
    const double keys = std::clamp(std::round(setting("circlesize", 4)), 1.0, 20.0);
    return static_cast<int>(
        std::clamp(need_number(fields[0], "a place") * keys / 512, 0.0, keys - 1));
  }

  void add_object(const std::vector<std::string_view>& fields, std::size_t line) {
    constexpr std::int64_t kSlider = 2;
    constexpr std::int64_t kSpinner = 8;
    constexpr std::int64_t kHold = 128;
    if (fields.size() < 5) {
      throw Error("a hit object needs a place, a time, a type and a sound");
    }
    const double start = osu_seconds(fields[2]);
    const std::int64_t type = std::llround(need_number(fields[3], "a type"));
    std::string_view kind = "tap";
    double end = start;
    if ((type & kSlider) != 0) {
      kind = "slider";
      end += slider_seconds(start, fields);
    } else if ((type & (kSpinner | kHold)) != 0) {
      kind = (type & kHold) != 0 ? "hold" : "spinner";
      end = std::max(start, osu_seconds(split_once(fields.size() > 5 ? fields[5] : "", ':').first));
    }
    CueMark note =
        note_cue(lane_of(fields), kind, song_time(start), words::checked_song_time(end), line);
    if (setting("mode", 0) != 1 && setting("mode", 0) != 3) {
      note.payload["x"] = words::trim(fields[0]);
      note.payload["y"] = words::trim(fields[1]);
    }
    map_.add(std::move(note));
  }

  const MapOptions& options_;
  MapFile map_{.format = "osu! beatmap", .made_for = Mp3Player::osu};
  std::string section_;
  bool is_early_ = false;
  std::map<std::string, std::string_view> settings_;
  std::vector<OsuPoint> points_;
  std::map<double, double> speeds_;  ///< Of sliders, from each time on.
  std::vector<std::pair<std::string_view, std::size_t>> objects_;
};

}  // namespace

MapFile read_osu(std::string_view text, const MapOptions& options) {
  OsuReader reader(options);
  for_each_line(text,
                [&](std::string_view line, std::size_t number) { reader.read(line, number); });
  return reader.finish();
}

}  // namespace beatd
