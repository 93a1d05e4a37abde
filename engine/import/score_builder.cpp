#include "import/score_builder.hpp"

#include <algorithm>
#include <utility>

#include "beatd/wire/convert.hpp"
#include "input/files.hpp"

namespace beatd {
namespace {

/// A time that was rounded to the millisecond still means the nearby 1/192 note.
Quarters snap_to_grid(const TempoMap& tempo, SongTime time) {
  const Quarters exact = tempo.quarter_at(time);
  const Quarters round{std::round(exact.count * 48) / 48};
  return std::chrono::abs(tempo.time_of(round) - time) <= std::chrono::milliseconds{1} ? round
                                                                                       : exact;
}

void apply_tempo_mark(const TempoMark& mark, const TempoOptions& options, Score& score) {
  const auto* time = std::get_if<SongTime>(&mark.at);
  const bool from_top = time != nullptr && *time <= SongTime::zero();
  if (mark.seconds && (time != nullptr || !mark.bpm || mark.ramp)) {
    throw Error("a change with a time needs a bpm, no ramp, and a place in bars or quarters");
  }
  if (mark.bpm && time != nullptr) {
    score.tempo->change_at_time(to_seconds(*time), *mark.bpm, mark.ramp);
  } else if (mark.seconds) {
    score.tempo->jump({quarter_of_mark(score.meters, mark.at), *mark.seconds, *mark.bpm});
  } else if (mark.bpm) {
    score.tempo->change(quarter_of_mark(score.meters, mark.at), *mark.bpm, mark.ramp);
  }
  if (!mark.meter) {
    return;
  }
  Quarters at;
  if (time == nullptr) {
    at = quarter_of_mark(score.meters, mark.at);
  } else if (score.tempo) {
    at = std::max(Quarters{}, snap_to_grid(*score.tempo, *time));
  } else if (!from_top) {
    throw Error("a change of meter at a time needs a tempo; give one with --bpm");
  }
  if (at > Quarters{} || !options.meter) {
    score.meters.change(at, *mark.meter);
  }
}

struct SortKey {
  using Key = std::pair<double, double>;
  Key operator()(SongTime time) const { return {to_seconds(time), 0}; }
  Key operator()(BarBeat place) const { return {place.bar, place.beat}; }
  Key operator()(BarNote place) const {
    return {place.bar, place.note + place.quarters_after / 64};
  }
  Key operator()(BeatCount count) const { return {count.beats, 0}; }
  Key operator()(Quarters quarter) const { return {quarter.count, 0}; }
};

/// Rows may come in any order, as long as all their places are of one kind.
void sort_tempo_marks(std::vector<TempoMark>& marks) {
  const auto same_kind = [&](const TempoMark& m) { return m.at.index() == marks[0].at.index(); };
  if (std::ranges::all_of(marks, same_kind)) {
    std::ranges::stable_sort(marks, {},
                             [](const TempoMark& mark) { return std::visit(SortKey{}, mark.at); });
  }
}

/// A map's first tempo is the opening one, unless --bpm gives that and the mark is well into the
/// song. If it is given at a time, the first downbeat is there. Options win over both.
void take_opening_tempo(TempoMark& mark, const TempoOptions& options, Score& score) {
  const auto* time = std::get_if<SongTime>(&mark.at);
  const double seconds = time != nullptr ? to_seconds(*time) : 0;
  const bool in_first_bar =
      !options.bpm ||
      (time != nullptr ? seconds < options.first_downbeat.value_or(0) + 240 / *options.bpm * 0.99
                       : quarter_of_mark(score.meters, mark.at) <= Quarters{});
  if (mark.seconds && time == nullptr && !options.bpm) {
    score.tempo = TempoMap({{quarter_of_mark(score.meters, mark.at),
                             *std::exchange(mark.seconds, {}), *std::exchange(mark.bpm, {})}});
  } else if (in_first_bar && !mark.seconds) {
    score.tempo =
        TempoMap(options.bpm.value_or(*mark.bpm), options.first_downbeat.value_or(seconds));
    mark.bpm.reset();
  }
}

void apply_tempo_marks(MapFile& map, const TempoOptions& options, Score& score) {
  sort_tempo_marks(map.tempo);
  bool first = !score.tempo || (options.bpm && score.tempo->sections().size() == 1);
  for (TempoMark& mark : map.tempo) {
    try {
      if (mark.bpm && std::exchange(first, false)) {
        take_opening_tempo(mark, options, score);
      }
      apply_tempo_mark(mark, options, score);
    } catch (const Error& error) {
      throw file_error(map.path, error.what(), mark.line);
    }
  }
}

/// The grid of a MIDI file, chart or tag, as far as the options leave it alone.
void take_timing(Timing timing, const TempoOptions& options, Score& score) {
  const double start = options.first_downbeat.value_or(to_seconds(timing.tempo.time_of({})));
  if (options.bpm) {
    timing.tempo = TempoMap(*options.bpm, start);
  } else if (options.first_downbeat) {
    timing.tempo.start_at(start);
  }
  score.tempo = std::move(timing.tempo);
  if (!options.meter) {
    score.meters = std::move(timing.meters);
  }
}

SongTime time_of_mark(const MarkPlace& place, const Score& score) {
  if (const auto* time = std::get_if<SongTime>(&place)) {
    return *time;
  }
  if (!score.tempo) {
    throw Error("bars and beats need a tempo; give one with --bpm, or a tempo map with --map");
  }
  return words::checked_song_time(
      to_seconds(score.tempo->time_of(quarter_of_mark(score.meters, place))));
}

Cue place_cue(CueMark& mark, const Score& score) {
  const SongTime time = time_of_mark(mark.at, score);
  const SongTime duration = mark.end ? time_of_mark(*mark.end, score) - time : mark.duration;
  if (duration < SongTime::zero()) {
    throw Error("this cue ends before it starts");
  }
  return {std::move(mark.name), time, duration, std::move(mark.payload)};
}

}  // namespace

Score build_score(const TempoOptions& options, std::vector<MapFile> maps, MapFile tags,
                  std::vector<std::string>* forgiven) {
  Score score{.tempo = {}, .meters = MeterMap{options.meter.value_or(Meter{})}, .cues = {}};
  if (options.bpm) {
    score.tempo = TempoMap(*options.bpm, options.first_downbeat.value_or(0));
  }
  if (std::ranges::any_of(maps, &MapFile::gives_tempo)) {
    tags.timing.reset();
  }

  maps.insert(maps.begin(), std::move(tags));
  for (MapFile& map : maps) {
    if (map.timing) {
      take_timing(std::move(*map.timing), options, score);
    }
  }
  std::size_t count = 0;
  for (MapFile& map : maps) {
    apply_tempo_marks(map, options, score);
    count += map.cues.size();
  }
  std::vector<Cue> cues;
  cues.reserve(count);
  for (MapFile& map : maps) {
    for (CueMark& mark : map.cues) {
      try {
        cues.push_back(place_cue(mark, score));
      } catch (const Error& error) {
        constexpr std::size_t kMostForgiven = 20;
        const std::string fault = file_error(map.path, error.what(), mark.line).what();
        if (!map.forgiving || forgiven == nullptr || forgiven->size() == kMostForgiven) {
          throw Error(fault);
        }
        const auto* time = std::get_if<SongTime>(&mark.at);
        forgiven->push_back(
            fault + (time != nullptr ? "; it is given no length" : "; this cue is left out"));
        if (time != nullptr) {
          cues.push_back({std::move(mark.name), *time, {}, std::move(mark.payload)});
        }
      }
    }
  }
  score.cues = CueList::numbered(std::move(cues));
  return score;
}

}  // namespace beatd
