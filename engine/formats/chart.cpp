// The timing and sections of a Clone Hero chart.
#include "formats/formats.hpp"
#include "formats/lines.hpp"
#include "formats/meter_changes.hpp"
#include "formats/timeline.hpp"

namespace beatd {
namespace {

std::string_view unquoted(std::string_view text) {
  const bool quoted = text.size() > 1 && text.starts_with('"') && text.ends_with('"');
  return quoted ? text.substr(1, text.size() - 2) : text;
}

/// Places are in ticks until the resolution is known.
struct ChartReader {
  MapFile map{.format = "Clone Hero chart"};
  double resolution = 192;
  double offset = 0;
  std::vector<TimingEvent> tempos{};
  std::vector<MeterChange> meters{};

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

  MapFile finish() {
    for (TimingEvent& tempo : tempos) {
      tempo.quarter /= resolution;
    }
    for (MeterChange& meter : meters) {
      meter.quarter /= resolution;
    }
    for (CueMark& cue : map.cues) {
      std::get<Quarters>(cue.at).count /= resolution;
    }
    if (tempos.empty()) {
      throw Error("its [SyncTrack] gives no tempo");
    }
    map.timing = {tempo_from_events(offset, 120, tempos), meters_from_changes(meters, map)};
    return std::move(map);
  }
};

}  // namespace

MapFile read_chart(std::string_view text, const MapOptions& /*options*/) {
  ChartReader chart;
  std::string section;
  for_each_line(text, [&](std::string_view line, std::size_t number) {
    const auto [key, value] = split_once(line, '=');
    if (line.starts_with('[')) {
      section = words::lower(line);
    } else if (line == "{" || line == "}" || line.starts_with("//")) {
      return;
    } else if (section == "[song]") {
      chart.read_setting(words::lower(key), unquoted(value));
    } else if (section == "[synctrack]") {
      chart.read_sync(need_number(key, "a tick"), value, number);
    } else if (section == "[events]") {
      chart.read_event(need_number(key, "a tick"), value, number);
    }
  });
  return chart.finish();
}

}  // namespace beatd
