#include "beatd/meter.hpp"

#include <bit>
#include <numeric>

#include "beatd/error.hpp"
#include "beatd/search.hpp"

namespace beatd {
namespace {

constexpr int kMaxNotesInBar = 255;
/// In quarter notes. A place that rounding left this close before a beat is on it.
constexpr double kOnTheBeat = 1e-7;

void check_notes(std::int64_t notes) {
  if (notes < 1 || notes > kMaxNotesInBar) {
    throw Error("a bar must hold from 1 to 255 notes");
  }
}

std::vector<int> usual_groups(int notes, int note_value) {
  check_notes(notes);
  const auto count = static_cast<std::size_t>(notes);
  std::vector<int> groups(count, 1);
  if (note_value >= 8 && notes > 3 && notes % 3 == 0) {
    groups.assign(count / 3, 3);
  } else if (note_value >= 8 && notes > 3 && notes % 2 == 1) {
    groups.assign(count / 2, 2);
    groups.back() = 3;
  }
  return groups;
}

}  // namespace

Meter::Meter(int notes, int note_value) : Meter(usual_groups(notes, note_value), note_value) {}

Meter::Meter(std::vector<int> groups, int note_value)
    : groups_(std::move(groups)), note_value_(note_value), offsets_{0} {
  if (note_value < 1 || note_value > 64 ||
      !std::has_single_bit(static_cast<unsigned>(note_value))) {
    throw Error("the lower number of a meter must be 1, 2, 4, 8, 16, 32 or 64");
  }
  check_notes(std::accumulate(groups_.begin(), groups_.end(), std::int64_t{0}));
  int notes = 0;
  std::string upper;
  for (const int group : groups_) {
    check_notes(group);
    notes += group;
    offsets_.push_back(4.0 * notes / note_value);
    upper += (upper.empty() ? "" : "+") + std::to_string(group);
  }
  if (groups_ == usual_groups(notes, note_value)) {
    upper = std::to_string(notes);
  }
  name_ = upper + '/' + std::to_string(note_value);
}

int Meter::beat_at(double offset) const {
  const auto beat = piece_at(offsets_, offset, std::identity{}) - offsets_.begin();
  return std::min(static_cast<int>(beat), beats() - 1);
}

MeterMap::MeterMap(Meter first) : sections_{{.quarter = {}, .meter = std::move(first)}} {}

void MeterMap::change(Quarters at, Meter meter) {
  auto& last = sections_.back();
  if (at - last.quarter < -kOnTheBeat) {
    throw Error("this change of meter lies before the one above it");
  }
  if (at - last.quarter < 10 * kOnTheBeat) {
    last.meter = std::move(meter);
    return;
  }
  const BeatPlace before = place_at(at + -10 * kOnTheBeat);
  sections_.push_back({at, before.bar + 1, before.beat_index + 1, std::move(meter)});
}

BeatPlace MeterMap::place_at(Quarters quarter) const {
  const auto section = piece_at(sections_, quarter + kOnTheBeat, &MeterSection::quarter);
  const Meter& meter = section->meter;
  const double bars = std::floor((quarter - section->quarter + kOnTheBeat) / meter.bar_length());
  const Quarters bar_line = section->quarter + bars * meter.bar_length();
  const int beat = meter.beat_at(quarter - bar_line + kOnTheBeat);

  const Quarters start = bar_line + meter.beat_offset(beat);
  Quarters end = bar_line + meter.beat_offset(beat + 1);
  if (const auto next = std::next(section); next != sections_.end()) {
    end = std::min(end, next->quarter);
  }
  const auto whole_bars = static_cast<std::int64_t>(bars);
  return {.beat_index = section->beat_index + whole_bars * meter.beats() + beat,
          .bar = section->bar + whole_bars,
          .beat_in_bar = beat + 1,
          .phase = quarter - start < kOnTheBeat ? 0 : (quarter - start) / (end - start),
          .meter = &meter};
}

Quarters MeterMap::beat_start(std::int64_t beat_index) const {
  const auto section = piece_at(sections_, beat_index, &MeterSection::beat_index);
  const Meter& meter = section->meter;
  const auto beats = static_cast<double>(beat_index - section->beat_index);
  const double bars = std::floor(beats / meter.beats());
  return section->quarter + bars * meter.bar_length() +
         meter.beat_offset(static_cast<int>(beats - bars * meter.beats()));
}

Quarters MeterMap::bar_start(std::int64_t bar) const {
  const auto section = piece_at(sections_, bar, &MeterSection::bar);
  return section->quarter + static_cast<double>(bar - section->bar) * section->meter.bar_length();
}

Quarters MeterMap::quarter_of_beats(double beats) const {
  const double whole = std::floor(beats);
  const auto index = static_cast<std::int64_t>(whole);
  const Quarters start = beat_start(index);
  return start + (beats - whole) * (beat_start(index + 1) - start);
}

}  // namespace beatd
