// The timing and labels of a StepMania .sm or .ssc file.
#include <fmt/core.h>

#include <map>

#include "formats/formats.hpp"
#include "formats/lines.hpp"
#include "formats/meter_changes.hpp"
#include "formats/timeline.hpp"

namespace beatd {
namespace {

struct SimfileTag {
  std::string value;
  std::size_t line = 0;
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
    constexpr std::size_t kMostCharts = 1000;
    const auto [key, value] = split_once(text_, ':');
    const std::string name = words::lower(key);
    if (name == "notedata" && groups.size() <= kMostCharts) {
      groups.emplace_back();
    } else if (opened_at_ != 0 && name != "notes") {
      groups.back()[name == "freezes" ? "stops" : name] = {std::string(value), opened_at_};
    }
    text_.clear();
    opened_at_ = 0;
  }

 private:
  /// Any other backslash is part of a Windows path.
  static bool escapable(char c) { return std::string_view(":;#/\\").find(c) != std::string::npos; }

  std::string text_;
  std::size_t opened_at_ = 0;
};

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
        // The game keeps 48 rows to a beat.
        use(std::round(need_number(beat, "a beat") * 48) / 48, value, tag->second.line);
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

}  // namespace

MapFile read_stepmania(std::string_view text, const MapOptions& /*options*/) {
  TagScanner scanner;
  for_each_line(text,
                [&](std::string_view line, std::size_t number) { scanner.scan(line, number); });
  scanner.close();
  // A chart may have timing of its own, for its gimmicks. It counts only if the song has none.
  const auto timed = std::ranges::find_if(scanner.groups, [](const SimfileTags& tags) {
    return tags.contains("bpms") && !tags.at("bpms").value.empty();
  });
  SimfileTags tags = timed != scanner.groups.end() ? *timed : SimfileTags{};
  tags.insert(scanner.groups.front().begin(), scanner.groups.front().end());

  const std::vector<TimingEvent> events = timing_events(tags);
  if (events.empty() || events.front().kind != TimingEvent::Kind::bpm) {
    throw Error("its #BPMS gives no tempo");
  }
  MapFile map{.format = "StepMania file", .audio = tags["music"].value};
  std::vector<MeterChange> meters;
  for_each_entry(tags, "timesignatures", [&](double quarter, auto meter, std::size_t line) {
    const auto [notes, value] = split_once(meter, '=');
    meters.push_back({quarter, need_number(notes, "a meter"), need_number(value, "a meter"), line});
  });
  for_each_entry(tags, "labels", [&](double quarter, std::string_view name, std::size_t line) {
    map.add(CueMark{.name = std::string(name), .at = Quarters{quarter}, .line = line});
  });
  map.timing = {tempo_from_events(start_of(tags), events.front().value, events),
                meters_from_changes(std::move(meters), map)};
  return map;
}

}  // namespace beatd
