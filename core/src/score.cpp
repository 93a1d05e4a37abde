#include "beatd/score.hpp"

#include "beatd/error.hpp"

namespace beatd {

Quarters quarter_of(const MeterMap& meters, BarBeat place) {
  constexpr std::int64_t kMaxBar = 100'000'000;
  if (place.bar < -kMaxBar || place.bar > kMaxBar) {
    throw Error("bar " + std::to_string(place.bar) + " is out of range");
  }
  const auto first = meters.place_at(meters.bar_start(place.bar)).beat_index;
  const auto beats = meters.place_at(meters.bar_start(place.bar + 1)).beat_index - first;
  if (!std::isfinite(place.beat) || place.beat < 1 ||
      place.beat >= static_cast<double>(beats + 1)) {
    throw Error("bar " + std::to_string(place.bar) + " has beats 1 to " + std::to_string(beats));
  }
  return meters.quarter_of_beats(static_cast<double>(first) + place.beat - 1);
}

Hash Score::grid_hash() const {
  Hasher hasher("grid");
  for (const TempoSection& section :
       tempo ? std::span(tempo->sections()) : std::span<const TempoSection>{}) {
    for (const double number :
         {section.quarter.count, section.seconds, section.bpm, section.slope}) {
      hasher.add(number);
    }
  }
  for (const MeterSection& section : meters.sections()) {
    hasher.add(section.quarter.count);
    hasher.add(section.meter.name());
  }
  return hasher.hash();
}

SongTime Score::time_of(const Place& place) const {
  if (const auto* bar_beat = std::get_if<BarBeat>(&place)) {
    if (!tempo) {
      throw Error("bars and beats need a tempo; give one with --bpm");
    }
    return tempo->time_of(quarter_of(meters, *bar_beat));
  }
  if (const auto* named = std::get_if<CueName>(&place)) {
    const Cue* cue = cues.find(named->name);
    if (cue == nullptr) {
      throw Error("there is no cue named '" + named->name + "'");
    }
    return cue->time;
  }
  return std::get<SongTime>(place);
}

double Score::beats_at(SongTime time) const {
  if (!tempo) {
    return 0;
  }
  const BeatPlace place = meters.place_at(tempo->quarter_at(time));
  return static_cast<double>(place.beat_index) + place.phase;
}

}  // namespace beatd
