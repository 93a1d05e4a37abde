// The tempo map, markers and regions of a REAPER project, which keeps every place in seconds.
#include <map>

#include "formats/formats.hpp"
#include "formats/lines.hpp"
#include "formats/meter_changes.hpp"
#include "formats/timeline.hpp"

namespace beatd {
namespace {

/// A word with spaces is in whichever of three kinds of quote it does not hold.
std::vector<std::string_view> project_words(std::string_view line) {
  constexpr std::size_t kMostWords = 16;
  std::vector<std::string_view> found;
  while (!(line = words::trim(line)).empty() && found.size() < kMostWords) {
    const bool quoted = line[0] == '"' || line[0] == '\'' || line[0] == '`';
    const std::size_t from = quoted ? 1 : 0;
    const std::size_t end =
        std::min(quoted ? line.find(line[0], 1) : line.find_first_of(" \t"), line.size());
    found.push_back(line.substr(from, end - from));
    line.remove_prefix(std::min(line.size(), end + from));
  }
  found.resize(kMostWords);
  return found;
}

double number_or(std::string_view word, double otherwise) {
  return word.empty() ? otherwise : need_number(word, "a number");
}

struct TempoPoint {
  double seconds = 0;
  double bpm = 120;
  bool ramps = false;  ///< To the next, evenly in time.
  double notes = 0;    ///< Of the meter; 0 for no change.
  double note_value = 4;
  std::size_t line = 0;
};

/// A tempo map ramps evenly in beats, so this ramp becomes a step at each eighth note. The steps
/// are at their exact times.
void add_ramp_steps(const TempoPoint& from, const TempoPoint& to, Quarters end,
                    std::vector<TempoSection>& sections) {
  const Quarters start = sections.back().quarter;
  const double rise = (to.bpm - from.bpm) / (to.seconds - from.seconds);
  check_mark_count(sections.size() + static_cast<std::size_t>(2 * (end - start)));
  for (auto eighth = std::llround(std::floor(2 * start.count)) + 1;; ++eighth) {
    const Quarters next = std::min(end, Quarters{static_cast<double>(eighth) / 2});
    const double bpm = std::sqrt(std::max(0.0, from.bpm * from.bpm + 120 * rise * (next - start)));
    const double seconds =
        std::min(to.seconds, from.seconds + 120 * (next - start) / (from.bpm + bpm));
    TempoSection& last = sections.back();
    if (seconds > last.seconds) {
      last.bpm = playable_bpm(60 * (next - last.quarter) / (seconds - last.seconds));
    }
    if (next == end) {
      return;
    }
    sections.push_back({next, seconds, last.bpm});
  }
}

Timing timing_of_tempo_points(std::vector<TempoPoint> points, MapFile& map) {
  std::ranges::stable_sort(points, {}, &TempoPoint::seconds);
  std::vector<TempoSection> sections;
  std::vector<MeterChange> meters;
  const TempoPoint* before = nullptr;
  for (const TempoPoint& point : points) {
    Quarters at;
    if (before != nullptr) {
      const double mean = before->ramps ? (before->bpm + point.bpm) / 2 : before->bpm;
      at = sections.back().quarter + (point.seconds - before->seconds) * mean / 60;
      // The seconds were rounded when they were written.
      const double round = std::round(at.count * 48) / 48;
      at.count = std::abs(at.count - round) < 1e-4 ? round : at.count;
      if (at <= sections.back().quarter) {
        at = sections.back().quarter;
        sections.pop_back();
      } else if (mean != before->bpm) {
        add_ramp_steps(*before, point, at, sections);
      }
    }
    sections.push_back({at, point.seconds, point.bpm});
    if (point.notes > 0) {
      meters.push_back({at.count, point.notes, point.note_value, point.line});
    }
    before = &point;
  }
  return {TempoMap{std::move(sections)}, meters_from_changes(std::move(meters), map)};
}

class ProjectReader {
 public:
  explicit ProjectReader(const MapOptions& options) : options_(options) {}

  void read(std::string_view line, std::size_t number) {
    constexpr int kDeepest = 256;
    if (line.starts_with('<')) {
      in_tempo_ = depth_ == 1 ? words::lower(line).starts_with("<tempoenv") : in_tempo_;
      if (++depth_ > kDeepest) {
        throw Error("it is nested deeper than the limit of 256");
      }
    } else if (line == ">") {
      --depth_;
    } else if (depth_ == 1 || (depth_ == 2 && in_tempo_)) {
      read_setting(project_words(line), number);
    }
  }

  MapFile finish() {
    if (depth_ > 0) {
      throw Error("it is cut short");
    }
    if (!has_tempo_) {
      throw Error("this REAPER project has no TEMPO line");
    }
    for (const auto& [index, cue] : open_regions_) {
      map_.warn("this region never ends, and was read as a marker", map_.cues[cue].line);
    }
    map_.timing = timing_of_tempo_points(std::move(points_), map_);
    return std::move(map_);
  }

 private:
  void read_setting(const std::vector<std::string_view>& fields, std::size_t line) {
    const std::string key = words::lower(fields[0]);
    if (key == "marker") {
      read_marker(fields, line);
    } else if (key == "tempo" && depth_ == 1) {
      has_tempo_ = true;
      points_.front() = {
          0,   words::parse_bpm(fields[1]), false, number_or(fields[2], 4), number_or(fields[3], 4),
          line};
    } else if (key == "pt" && depth_ == 2) {
      const double meter = number_or(fields[4], 0);  // The note value is in its upper 16 bits.
      points_.push_back({std::max(0.0, to_seconds(time_of(fields[1]))), words::parse_bpm(fields[2]),
                         number_or(fields[3], 0) == 0, std::fmod(meter, 65'536),
                         std::floor(meter / 65'536), line});
      check_mark_count(points_.size());
    } else if (key == "playrate" && number_or(fields[1], 1) != 1) {
      map_.warn("the project's playback rate is not 1, and was not applied", line);
    } else if (key == "render_range" && options_.start.empty() &&
               (number_or(fields[1], 1) == 0 ? number_or(fields[2], 0) != 0
                                             : number_or(fields[1], 1) != 1)) {
      map_.warn(
          "the project renders only a part of its timeline; if the song does not begin where the "
          "project does, say where with --map-start",
          line);
    }
  }

  static SongTime time_of(std::string_view word) {
    return words::checked_song_time(need_number(word, "a number of seconds"));
  }

  /// A region is two lines with one index: its start, then its end.
  void read_marker(const std::vector<std::string_view>& fields, std::size_t line) {
    const SongTime time = time_of(fields[2]);
    if (std::llround(number_or(fields[4], 0)) % 2 == 1) {
      const auto [region, is_new] = open_regions_.try_emplace(fields[1], map_.cues.size());
      if (!is_new) {
        map_.cues[region->second].end = time;
        open_regions_.erase(region);
        return;
      }
    }
    map_.add(CueMark{.name = std::string(fields[3]), .at = time, .line = line});
  }

  const MapOptions& options_;
  MapFile map_{.format = "REAPER project"};
  int depth_ = 0;
  bool in_tempo_ = false;
  bool has_tempo_ = false;
  std::vector<TempoPoint> points_{1};  ///< The first is the project's own tempo.
  std::map<std::string_view, std::size_t> open_regions_;
};

}  // namespace

MapFile read_reaper_project(std::string_view text, const MapOptions& options) {
  ProjectReader reader(options);
  for_each_line(text,
                [&](std::string_view line, std::size_t number) { reader.read(line, number); });
  return reader.finish();
}

}  // namespace beatd
