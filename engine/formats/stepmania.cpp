// The timing, labels and notes of a StepMania .sm or .ssc file.
#include <fmt/core.h>

#include <map>
#include <set>

#include "formats/chart_notes.hpp"
#include "formats/formats.hpp"
#include "formats/lines.hpp"
#include "formats/meter_changes.hpp"
#include "formats/timeline.hpp"

namespace beatd {
namespace {

struct SimfileTag {
  std::string value;
  std::size_t line = 0;

  bool operator==(const SimfileTag&) const = default;
};
using SimfileTags = std::map<std::string, SimfileTag, std::less<>>;

/// The `#KEY:value;` pairs of the song, then those of each chart.
class TagScanner {
 public:
  std::vector<SimfileTags> groups{1};

  void scan(std::string_view line, std::size_t number) {
    if (line.starts_with('#')) {  // The game forgives a missing semicolon.
      close();
    }
    for (std::size_t at = 0; at < line.size() && line.substr(at, 2) != "//"; ++at) {
      if (opened_at_ == 0) {
        opened_at_ = line[at] == '#' ? number : 0;
      } else if (line[at] == ';') {
        close();
      } else {
        text_ += line[at] == '\\' && at + 1 < line.size() && escapable(line[at + 1]) ? line[++at]
                                                                                     : line[at];
      }
    }
    text_ += opened_at_ != 0 ? "\n" : "";
  }

  void close() {
    const auto [key, value] = split_once(text_, ':');
    const std::string name = words::lower(key);
    if (name == "notedata") {
      add_chart();
    } else if (const auto fields = words::split(name == "notes" ? value : "", ':');
               fields.size() > 5) {  // A .sm file says all of a chart in this one tag.
      add_chart();
      for (const auto& [tag, field] :
           {std::pair{"stepstype", 0U}, {"description", 1U}, {"difficulty", 2U}, {"notes", 5U}}) {
        groups.back()[tag] = {std::string(words::trim(fields[field])), opened_at_};
      }
    } else if (opened_at_ != 0) {
      groups.back()[name == "freezes"  ? "stops"
                    : name == "notes2" ? "notes"
                                       : name] = {std::string(value), opened_at_};
    }
    text_.clear();
    opened_at_ = 0;
  }

 private:
  void add_chart() {
    constexpr std::size_t kMostCharts = 1000;
    if (groups.size() > kMostCharts) {
      throw Error("it is past the limit of 1,000 charts");
    }
    groups.emplace_back();
  }

  /// Any other backslash is part of a Windows path.
  static bool escapable(char c) { return std::string_view(":;#/\\").contains(c); }

  std::string text_;
  std::size_t opened_at_ = 0;
};

/// The game keeps 48 rows to a beat.
double on_row(double quarters) { return std::round(quarters * 48) / 48; }

/// Calls `use(quarter, value, line)` for each `beat=value` of a list.
template <class Use>
void for_each_entry(const SimfileTags& tags, std::string_view key, Use use) {
  const auto tag = tags.find(key);
  if (tag == tags.end()) {
    return;
  }
  at_line(tag->second.line, [&] {
    check_mark_count(static_cast<std::size_t>(std::ranges::count(tag->second.value, ',')));
    for (const std::string_view entry : words::split(tag->second.value, ',')) {
      if (const auto [beat, value] = split_once(entry, '='); !words::trim(entry).empty()) {
        use(on_row(need_number(beat, "a beat")), value, tag->second.line);
      }
    }
  });
}

std::vector<TimingEvent> timing_events(const SimfileTags& tags) {
  using enum TimingEvent::Kind;
  std::vector<TimingEvent> events;
  for (const auto& list :
       {std::pair{"bpms", bpm}, {"delays", delay}, {"stops", stop}, {"warps", warp}}) {
    for_each_entry(tags, list.first, [&](double quarter, std::string_view text, std::size_t) {
      const double value = need_number(text, "a number");
      // The game skips a tempo of 0, and takes one of millions for a warp.
      if (value != 0) {
        events.push_back({quarter, list.second, value});
      }
    });
  }
  return events;
}

double start_of(const SimfileTags& tags) {
  const auto offset = tags.find("offset");
  return offset == tags.end() || offset->second.value.empty()
             ? 0
             : at_line(offset->second.line, [&] {
                 return 0 - need_number(with_decimal_point(offset->second.value),
                                        "a number of seconds");
               });
}

/// The tags that time a chart. With any timing of its own, it takes none of the song's stops.
SimfileTags timing_tags(const SimfileTags& song, const SimfileTags& chart) {
  const bool own = std::ranges::any_of(std::array{"bpms", "stops", "delays", "warps", "offset"},
                                       [&](const char* key) { return chart.contains(key); });
  SimfileTags tags;
  for (const std::string_view key :
       {"bpms", "offset", "timesignatures", "labels", "stops", "delays", "warps", "fakes"}) {
    const bool inherits = !own || key == "bpms" || key == "offset" || key == "timesignatures" ||
                          key == "labels" || (key == "fakes" && !chart.contains(key));
    if (const auto tag = chart.find(key); tag != chart.end() && !tag->second.value.empty()) {
      tags.insert(*tag);
    } else if (inherits && song.contains(key)) {
      tags.insert(*song.find(key));
    }
  }
  return tags;
}

void doubt_song_timing(const std::vector<SimfileTags>& groups, const SimfileTags& used,
                       MapFile& map) {
  const std::pair timing{start_of(used), timing_events(used)};
  for (const SimfileTags& chart : std::span(groups).subspan(1)) {
    bool differs = true;
    try {
      const SimfileTags own = timing_tags(groups.front(), chart);
      differs = own != used && std::pair{start_of(own), timing_events(own)} != timing;
    } catch (const Error&) {  // Ignored: its fault is reported if it is chosen.
    }
    if (differs) {
      map.warn("a chart in it has a timing of its own, which is used only with --difficulty");
      return;
    }
  }
}

/// The kinds of note in a row, without the keysounds and attacks that may follow each.
std::string lanes_of(std::string_view row) {
  std::string lanes;
  bool within = false;
  for (const char c : row) {
    within = within || c == '[' || c == '{';
    lanes += within || c == ' ' ? "" : std::string(1, c);
    within = within && c != ']' && c != '}';
  }
  return lanes;
}

/// Each measure has four quarter notes, whatever the meter, and its rows divide it evenly.
class StepReader {
 public:
  explicit StepReader(MapFile& map) : map_(map) {}

  void read(std::string_view steps) {
    for (const std::string_view player : words::split(steps, '&')) {
      double start = 0;
      for (const std::string_view measure : words::split(player, ',')) {
        auto rows = words::split(measure, '\n');
        std::erase_if(rows, [](std::string_view row) { return words::trim(row).empty(); });
        for (std::size_t row = 0; row < rows.size(); ++row) {
          const double part = static_cast<double>(row) / static_cast<double>(rows.size());
          read_row(lanes_of(words::trim(rows[row])), Quarters{start + on_row(4 * part)});
        }
        start += 4;
      }
    }
    if (!held_.empty()) {
      map_.warn("a hold in it never ends, and was given no length");
    }
  }

 private:
  void read_row(std::string_view lanes, Quarters at) {
    static const std::map<char, std::string_view> kinds{
        {'1', "tap"}, {'2', "hold"}, {'4', "roll"}, {'M', "mine"}, {'L', "lift"}, {'F', "fake"}};
    for (int lane = 0; lane < std::ssize(lanes); ++lane) {
      const char sign = lanes[static_cast<std::size_t>(lane)];
      if (const auto head = held_.find(lane); sign == '3' && head != held_.end()) {
        map_.cues[head->second].end = at;
        held_.erase(head);
      } else if (const auto kind = kinds.find(sign); kind != kinds.end()) {
        if (sign == '2' || sign == '4') {
          held_[lane] = map_.cues.size();
        }
        map_.add(note_cue(lane, kind->second, at));
      } else if (sign != '0' && sign != '3' && sign != 'K') {
        map_.warn(fmt::format("the step '{}' at beat {} is of no known kind, and is left out",
                              words::printable(decode({&sign, 1})), at.count));
      }
    }
  }

  MapFile& map_;
  std::map<int, std::size_t> held_;  ///< The cue that is open in each lane.
};

/// The game does not judge the notes in a fake stretch, nor those that a warp skips.
void mark_fakes(const SimfileTags& tags, std::vector<CueMark>& notes) {
  std::set<double> halts;  // A stop in a warp gives its row time to be played.
  for (const char* key : {"stops", "delays"}) {
    for_each_entry(tags, key,
                   [&](double quarter, auto /*value*/, auto /*line*/) { halts.insert(quarter); });
  }
  for (const std::string_view key : {"fakes", "warps"}) {
    std::map<double, double> reaches;  // From each start, the furthest end so far.
    for_each_entry(tags, key, [&](double quarter, std::string_view length, auto /*line*/) {
      reaches[quarter] = quarter + on_row(need_number(length, "a number"));
    });
    double furthest = 0;
    for (auto& [start, end] : reaches) {
      end = furthest = std::max(furthest, end);
    }
    for (CueMark& note : notes) {
      const double at = std::get<Quarters>(note.at).count;
      if (const auto next = reaches.upper_bound(at + 1e-6);
          next != reaches.begin() && at + 1e-6 < std::prev(next)->second &&
          (key == "fakes" || halts.lower_bound(at - 1e-6) == halts.upper_bound(at + 1e-6))) {
        note.payload["kind"] = "fake";
      }
    }
  }
}

About about_song(SimfileTags& song) {
  About about{.title = song["title"].value, .artist = song["artist"].value};
  if (const auto start = words::to_number(song["samplestart"].value); start >= 0 && start < 1e6) {
    about.preview = song_time(*start);
  }
  return about;
}

}  // namespace

MapFile read_stepmania(std::string_view text, const MapOptions& options) {
  TagScanner scanner;
  for_each_line(text,
                [&](std::string_view line, std::size_t number) { scanner.scan(line, number); });
  scanner.close();
  std::vector<SimfileTags>& groups = scanner.groups;
  SimfileTags& song = groups.front();
  MapFile map{.format = "StepMania file",
              .about = about_song(song),
              .made_for = Mp3Player::stepmania,
              .audio = song["music"].value};
  std::vector<Difficulty> difficulties;
  for (SimfileTags& chart : std::span(groups).subspan(1)) {
    const bool has_own_name =
        words::lower(chart["difficulty"].value) == "edit" && !chart["description"].value.empty();
    difficulties.push_back(
        {chart["stepstype"].value, chart[has_own_name ? "description" : "difficulty"].value});
  }
  const auto chosen = choose_difficulty(difficulties, "dance-single", options, map);
  const auto timed = std::ranges::find_if(groups, [](SimfileTags& tags) {
    return tags.contains("bpms") && !tags["bpms"].value.empty();
  });
  const SimfileTags tags = timing_tags(song, chosen                  ? groups[*chosen + 1]
                                             : timed != groups.end() ? *timed
                                                                     : song);
  if (!chosen) {
    doubt_song_timing(groups, tags, map);
  } else if (SimfileTags& chart = groups[*chosen + 1]; !options.note_tracks.empty()) {
    StepReader(map).read(chart["notes"].value);
    mark_fakes(tags, map.cues);
  }

  const std::vector<TimingEvent> events = timing_events(tags);
  if (events.empty() || events.front().kind != TimingEvent::Kind::bpm) {
    throw Error("its #BPMS gives no tempo");
  }
  std::vector<MeterChange> meters;
  for_each_entry(tags, "timesignatures", [&](double quarter, auto meter, std::size_t line) {
    const auto [notes, value] = split_once(meter, '=');
    meters.push_back({quarter, need_number(notes, "a meter"), need_number(value, "a meter"), line});
  });
  for_each_entry(tags, "labels", [&](double quarter, std::string_view name, std::size_t line) {
    map.add(CueMark{.name = std::string(name), .at = Quarters{quarter}, .line = line});
  });
  map.timing = {tempo_from_events(start_of(tags), events.front().value, events, map),
                meters_from_changes(std::move(meters), map)};
  return map;
}

}  // namespace beatd
