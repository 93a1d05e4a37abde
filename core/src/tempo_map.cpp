#include "beatd/tempo_map.hpp"

#include "beatd/error.hpp"
#include "beatd/search.hpp"

namespace beatd {
namespace {

// A ramp is linear in beats, so time is the logarithm of the tempo ratio.
double seconds_in(const TempoSection& section, double quarters) {
  if (section.slope == 0 || quarters <= 0) {
    return quarters * 60 / section.bpm;
  }
  return 60 / section.slope * std::log1p(section.slope * quarters / section.bpm);
}

double quarters_in(const TempoSection& section, double seconds) {
  if (section.slope == 0 || seconds <= 0) {
    return seconds * section.bpm / 60;
  }
  return section.bpm / section.slope * std::expm1(section.slope * seconds / 60);
}

/// A warp or a runaway ramp could put any number of beats into one moment.
void check_step(const TempoSection& section, const TempoSection& next) {
  constexpr double kLongestWarp = 100'000;  // Quarter notes.
  const double quarters = next.quarter - section.quarter;
  const double last_bpm = section.bpm + section.slope * quarters;
  if (last_bpm < kMinBpm / 2 || last_bpm > kMaxBpm * 2) {
    throw Error("a ramp leaves the tempos from 1 to 10000 BPM");
  }
  if (quarters - quarters_in(section, next.seconds - section.seconds) > kLongestWarp) {
    throw Error("a tempo change skips more than 100000 beats");
  }
}

}  // namespace

void check_bpm(double bpm) {
  if (!std::isfinite(bpm) || bpm < kMinBpm || bpm > kMaxBpm) {
    throw Error("the tempo must be a number from 1 to 10000 BPM");
  }
}

double gap_before(const TempoSection& section, const TempoSection& before) {
  return section.seconds - before.seconds - seconds_in(before, section.quarter - before.quarter);
}

TempoMap::TempoMap(double bpm, double first_downbeat)
    : TempoMap({{.quarter = {}, .seconds = first_downbeat, .bpm = bpm}}) {}

TempoMap::TempoMap(std::vector<TempoSection> sections) : sections_(std::move(sections)) {
  for (const auto& section : sections_) {
    check_bpm(section.bpm);
    if (!std::isfinite(section.seconds + section.quarter.count + section.slope)) {
      throw Error("a tempo change has no finite time");
    }
  }
  if (sections_.empty() || sections_.back().slope != 0 ||
      !std::ranges::is_sorted(sections_, {}, &TempoSection::seconds) ||
      !std::ranges::is_sorted(sections_, std::less<>{}, &TempoSection::quarter)) {
    throw Error("the tempo changes are not in order");
  }
  for (std::size_t next = 1; next < sections_.size(); ++next) {
    check_step(sections_[next - 1], sections_[next]);
  }
}

void TempoMap::change(Quarters at, double bpm, bool ramp) {
  check_bpm(bpm);
  auto& last = sections_.back();
  const double length = at - last.quarter;
  if (length < 0) {
    throw Error("this tempo change lies before the one above it");
  }
  if (length == 0) {
    last.bpm = bpm;
    return;
  }
  last.slope = ramp ? (bpm - last.bpm) / length : 0;
  sections_.push_back(
      {.quarter = at, .seconds = last.seconds + seconds_in(last, length), .bpm = bpm});
}

void TempoMap::change_at_time(double seconds, double bpm, bool ramp) {
  check_bpm(bpm);
  const auto& last = sections_.back();
  const bool glides = ramp && bpm != last.bpm;
  const double mean_bpm = glides ? (bpm - last.bpm) / std::log(bpm / last.bpm) : last.bpm;
  change(last.quarter + (seconds - last.seconds) * mean_bpm / 60, bpm, ramp);
}

void TempoMap::jump(TempoSection to) {
  check_bpm(to.bpm);
  if (to.quarter < sections_.back().quarter || to.seconds < sections_.back().seconds) {
    throw Error("this tempo change lies before the one above it");
  }
  sections_.push_back(to);
}

void TempoMap::start_at(double first_downbeat) {
  const double shift = first_downbeat - to_seconds(time_of({}));
  for (TempoSection& section : sections_) {
    section.seconds += shift;
  }
}

SongTime TempoMap::time_of(Quarters quarter) const {
  const auto section = piece_at(sections_, quarter, &TempoSection::quarter);
  double seconds = section->seconds + seconds_in(*section, quarter - section->quarter);
  if (const auto next = std::next(section); next != sections_.end()) {
    seconds = std::min(seconds, next->seconds);
  }
  const double limit = to_seconds(kForever);
  return song_time(std::clamp(seconds, -limit, limit));
}

Quarters TempoMap::quarter_at(SongTime time) const {
  const double seconds = to_seconds(time);
  const auto section = piece_at(sections_, seconds, &TempoSection::seconds);
  const Quarters quarter = section->quarter + quarters_in(*section, seconds - section->seconds);
  const auto next = std::next(section);
  return next == sections_.end() ? quarter : std::min(quarter, next->quarter);
}

double TempoMap::bpm_at(Quarters quarter) const {
  // The beat on a change has the new tempo, even if rounding put it a hair before.
  const auto section = piece_at(sections_, quarter + 1e-7, &TempoSection::quarter);
  return section->bpm + section->slope * std::max(0.0, quarter - section->quarter);
}

}  // namespace beatd
