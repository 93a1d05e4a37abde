// A list of beats: the time of each in seconds and, if known, its number in the bar.
#include <fmt/core.h>

#include "beatd/words/text.hpp"
#include "formats/formats.hpp"
#include "formats/lines.hpp"
#include "formats/meter_changes.hpp"
#include "formats/timeline.hpp"

namespace beatd {
namespace {

struct ListedBeat {
  double seconds = 0;
  std::optional<double> number{};
  std::size_t line = 0;
};

bool has_decimal_point(std::string_view text) {
  bool found = false;
  for_each_line(text, [&](std::string_view line, std::size_t /*number*/) {
    const auto end = line.find_first_not_of("\"0123456789");
    found = found || (end > 0 && end < line.size() && line[end] == '.');
  });
  return found;
}

std::vector<std::string> beat_fields(std::string_view line, bool has_point) {
  std::string text(line.substr(0, line.find('#')));
  // A comma is a decimal mark, unless a point does that job.

  for (char& c : text) {
    c = c == ',' && !has_point ? '.' : c == ',' || c == ';' || c == '"' || c == '|' ? ' ' : c;
  }
  return words::split_words(text);
}

struct BeatList {
  std::vector<ListedBeat> beats;
  std::size_t widest = 0;
  bool has_title = false;

  explicit BeatList(std::string_view text, const MapOptions& options = {}) {
    const bool has_point = has_decimal_point(text);
    const TimeScale scale = has_point ? TimeScale{.fps = options.scale.fps} : options.scale;
    const double start =
        options.start.empty() ? 0 : to_seconds(parse_clock_cell(options.start, scale));
    std::vector<double> thirds;
    for_each_line(text, [&](std::string_view line, std::size_t number) {
      const auto fields = beat_fields(line, has_point);
      if (fields.empty()) {
        return;
      }
      if (beats.empty() && !std::string_view("0123456789.-").contains(fields[0][0])) {
        has_title = true;
        return;
      }
      widest = std::max(widest, fields.size());
      ListedBeat beat{to_seconds(parse_clock_cell(fields[0], scale)) - start, {}, number};
      if (const auto third = fields.size() > 2 ? words::to_number(fields[2]) : std::nullopt) {
        thirds.push_back(*third);
      }
      if (fields.size() > 1) {
        beat.number = need_number(fields[1], "a beat's number");
      }
      if (!beats.empty() && beat.seconds <= beats.back().seconds) {
        throw Error("this beat is not later than the one above it");
      }
      beats.push_back(beat);
      check_mark_count(beats.size());
    });
    // The bar may come before the beat or after it. The beat is the one that starts again.
    if (thirds.size() == beats.size() && !std::ranges::is_sorted(thirds) &&
        std::ranges::is_sorted(beats, {}, &ListedBeat::number)) {
      for (std::size_t index = 0; index < beats.size(); ++index) {
        beats[index].number = thirds[index];
      }
    }
  }

  /// Where the count starts again. Most lists count from 1, and some from 0.
  [[nodiscard]] std::vector<std::size_t> downbeats() const {
    const double first = std::ranges::count(beats, 0.0, &ListedBeat::number) > 0 ? 0 : 1;
    std::vector<std::size_t> found;
    for (std::size_t index = 0; index < beats.size(); ++index) {
      if (beats[index].number == first) {
        found.push_back(index);
      }
    }
    return found;
  }

  [[nodiscard]] bool counts_bars() const {
    for (std::size_t index = 1; index < beats.size(); ++index) {
      const double number = beats[index].number.value_or(-1);
      if (number != 0 && number != 1 && beats[index - 1].number != number - 1) {
        return false;
      }
    }
    return downbeats().size() > 1 && downbeats().size() < beats.size();
  }

  [[nodiscard]] bool is_steady() const {
    std::size_t steady = 0;
    for (std::size_t index = 2; index < beats.size(); ++index) {
      const double gap = beats[index].seconds - beats[index - 1].seconds;
      const double ratio = gap / (beats[index - 1].seconds - beats[index - 2].seconds);
      steady += gap > 0.15 && gap < 3 && ratio > 0.7 && ratio < 1.4 ? 1 : 0;
    }
    return beats.size() >= 8 && steady * 10 >= (beats.size() - 2) * 8;
  }
};

}  // namespace

bool looks_like_beat_list(std::string_view text) {
  constexpr std::size_t kSample = 8192;
  try {
    const BeatList list(text.substr(0, text.find('\n', kSample)));
    return !list.has_title && list.widest <= 3 &&
           (list.widest == 1 ? list.is_steady() : list.counts_bars());
  } catch (const Error&) {
    return false;
  }
}

Timing timing_of_beats(std::span<const double> seconds, std::span<const std::size_t> downbeats,
                       MapFile& map) {
  const double pickup = downbeats.empty() ? 0 : static_cast<double>(downbeats.front());
  std::vector<TempoSection> sections;
  for (std::size_t index = 0; index + 1 < seconds.size(); ++index) {
    sections.push_back({{static_cast<double>(index) - pickup},
                        seconds[index],
                        playable_bpm(60 / (seconds[index + 1] - seconds[index]))});
  }
  sections.push_back({sections.back().quarter + 1, seconds.back(), sections.back().bpm});

  std::vector<MeterChange> meters;
  for (std::size_t bar = 0; bar < downbeats.size(); ++bar) {
    const bool last = bar + 1 == downbeats.size();
    const auto length =
        static_cast<double>((last ? seconds.size() : downbeats[bar + 1]) - downbeats[bar]);
    // The list may stop in the middle of its last bar.
    if (!last || (length <= 16 && length > (meters.empty() ? 4 : meters.back().notes))) {
      meters.push_back({static_cast<double>(downbeats[bar]) - pickup, length, 4});
    }
  }
  return {TempoMap{std::move(sections)}, meters_from_changes(std::move(meters), map)};
}

MapFile read_beat_list(std::string_view text, const MapOptions& options) {
  const BeatList list(text, options);
  std::vector<double> seconds;
  for (const ListedBeat& beat : list.beats) {
    if (!seconds.empty() && beat.seconds - seconds.back() < 60 / kMaxBpm) {
      throw LineError("this beat is less than 6ms after the one above it", beat.line);
    }
    seconds.push_back(beat.seconds);
  }
  if (seconds.size() < 2) {
    throw Error("a list of beats needs at least two times");
  }
  MapFile map{.format = "list of beats"};
  map.timing = timing_of_beats(seconds, list.downbeats(), map);
  // A list that counts 2, 3, 4 and stops is all pickup.
  const double first = list.beats.front().number.value_or(0);
  const double last = first + static_cast<double>(seconds.size() - 1);
  if (first > 1 && last <= 16 && first == std::floor(first) && list.beats.back().number == last) {
    const double in_bar = std::max(4.0, last);
    map.timing = timing_of_beats(seconds, {{static_cast<std::size_t>(in_bar + 1 - first)}}, map);
    map.timing->meters = MeterMap{Meter(static_cast<int>(in_bar), 4)};
  } else if (list.downbeats().empty()) {
    map.reading = "no beat is numbered 1, so bars of 4 are counted from the first";
  }
  return map;
}

}  // namespace beatd
