// The timing, sections and notes of a Clone Hero chart.
#include <set>

#include "formats/chart_notes.hpp"
#include "formats/formats.hpp"
#include "formats/lines.hpp"
#include "formats/markup.hpp"
#include "formats/meter_changes.hpp"
#include "formats/timeline.hpp"

namespace beatd {
namespace {

using ChartLines = std::vector<std::pair<std::string_view, std::size_t>>;

/// `[ExpertDoubleBass]` is the part `DoubleBass` at the level `Expert`.
std::optional<Difficulty> difficulty_of_section(std::string_view heading) {
  const std::string_view name = words::trim(split_once(heading.substr(1), ']').first);
  for (const std::string_view level : {"Easy", "Medium", "Hard", "Expert"}) {
    if (words::lower(name).starts_with(words::lower(level))) {
      const std::string_view part = name.substr(level.size());
      return Difficulty{std::string(words::lower(part) == "single" ? "Single" : part),
                        std::string(level)};
    }
  }
  return std::nullopt;
}

/// Some numbers are no lane, but change the notes at their tick.
void add_chart_notes(const ChartLines& lines, bool drums, MapFile& map) {
  constexpr int kSecondKick = 32;
  constexpr int kCymbal = 64;  // Plus the lane.
  const std::size_t first = map.cues.size();
  std::set<std::pair<double, int>> changes;
  for (const auto& line : lines) {
    at_line(line.second, [&] {
      const auto [place, event] = split_once(line.first, '=');
      const auto fields = words::split_words(words::lower(event));
      if (fields.size() < 3 || fields[0] != "n") {
        return;
      }
      const double tick = need_number(place, "a tick");
      const int number = static_cast<int>(std::clamp(need_number(fields[1], "a lane"), 0.0, 999.0));
      const double length = std::max(0.0, need_number(fields[2], "a length"));
      if (drums ? number > 5 && number != kSecondKick : number == 5 || number == 6 || number > 8) {
        changes.emplace(tick, number);
        return;
      }
      map.add(note_cue(number % kSecondKick, length > 0 ? "hold" : "tap", Quarters{tick},
                       Quarters{tick + length}, line.second));
    });
  }
  for (CueMark& note : std::span(map.cues).subspan(first)) {
    const auto has = [&](int number) {
      return changes.contains({std::get<Quarters>(note.at).count, number});
    };
    if (drums ? has(kCymbal + note.name.back() - '0') : has(5) || has(6)) {
      note.payload["modifier"] = drums ? "cymbal" : has(6) ? "tapped" : "forced";
    }
  }
}

/// Places are in ticks until the resolution is known.
struct ChartReader {
  MapFile map{.format = "Clone Hero chart"};
  double resolution = 192;
  double offset = 0;
  std::vector<TimingEvent> tempos{};
  std::vector<MeterChange> meters{};
  std::vector<Difficulty> difficulties{};
  std::vector<ChartLines> notes{};  ///< For each difficulty.

  void read_setting(const std::string& key, std::string_view value) {
    if (key == "resolution") {
      resolution = need_number(value, "a number of ticks");
      if (resolution < 1) {
        throw Error("the resolution must be at least 1");
      }
    } else if (key == "offset") {
      offset = need_number(with_decimal_point(value), "a number of seconds");
    } else if (key == "musicstream") {
      map.audio = value;
    } else if (key == "name" || key == "artist") {
      (key == "name" ? map.about.title : map.about.artist) = without_markup(value);
    } else if (const auto start = words::to_number(value);
               key == "previewstart" && start > 0 && start < 1e6) {
      map.about.preview = song_time(*start);
    }
  }

  void read_sync(double tick, std::string_view event, std::size_t line) {
    const auto words = words::split_words(words::lower(event));
    if (words.size() < 2) {
      throw Error("this should be a tempo such as '0 = B 120000', or a meter such as '0 = TS 4'");
    }
    const double value = need_number(words[1], "a number");
    if (words[0] == "b") {
      if (value < 1) {
        throw Error("a tempo must be more than 0");
      }
      tempos.push_back({tick, TimingEvent::Kind::bpm, value / 1000});
    } else if (words[0] == "ts") {
      const double power = words.size() > 2 ? need_number(words[2], "a power of two") : 2;
      meters.push_back({tick, value, std::exp2(power), line});
    }
    check_mark_count(tempos.size() + meters.size());
  }

  void read_event(double tick, std::string_view event, std::size_t line) {
    constexpr std::size_t kWord = 8;
    std::string_view text = unquoted(split_once(event, ' ').second);
    text = text.starts_with('[') && text.ends_with(']') ? text.substr(1, text.size() - 2) : text;
    if (const std::string word = words::lower(text.substr(0, kWord));
        word == "section " || word == "section_") {
      map.add(CueMark{.name = std::string(text.substr(kWord)), .at = Quarters{tick}, .line = line});
    }
  }

  MapFile finish(const MapOptions& options) {
    if (const auto chosen = choose_difficulty(difficulties, "Single", options, map)) {
      add_chart_notes(notes[*chosen], words::lower(difficulties[*chosen].part) == "drums", map);
    }
    for (TimingEvent& tempo : tempos) {
      tempo.quarter /= resolution;
    }
    for (MeterChange& meter : meters) {
      meter.quarter /= resolution;
    }
    for (CueMark& cue : map.cues) {
      std::get<Quarters>(cue.at).count /= resolution;
      if (cue.end) {
        std::get<Quarters>(*cue.end).count /= resolution;
      }
    }
    if (tempos.empty()) {
      throw Error("its [SyncTrack] gives no tempo");
    }
    map.timing = {tempo_from_events(offset, 120, tempos, map), meters_from_changes(meters, map)};
    return std::move(map);
  }
};

}  // namespace

MapFile read_chart(std::string_view text, const MapOptions& options) {
  ChartReader chart;
  std::string section;
  bool in_notes = false;
  for_each_line(text, [&](std::string_view line, std::size_t number) {
    const auto [key, value] = split_once(line, '=');
    if (line.starts_with('[')) {
      constexpr std::size_t kMostCharts = 1000;
      section = words::lower(line);
      const auto difficulty = difficulty_of_section(line);
      in_notes = difficulty && chart.notes.size() < kMostCharts;
      if (in_notes) {
        chart.difficulties.push_back(*difficulty);
        chart.notes.emplace_back();
      }
    } else if (line == "{" || line == "}" || line.starts_with("//")) {
      return;
    } else if (section == "[song]") {
      chart.read_setting(words::lower(key), unquoted(value));
    } else if (section == "[synctrack]") {
      chart.read_sync(need_number(key, "a tick"), value, number);
    } else if (section == "[events]") {
      chart.read_event(need_number(key, "a tick"), value, number);
    } else if (in_notes && !options.note_tracks.empty()) {
      chart.notes.back().emplace_back(line, number);
      check_mark_count(chart.notes.back().size());
    }
  });
  return chart.finish(options);
}

}  // namespace beatd
