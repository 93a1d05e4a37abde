#include "conductor/score_edits.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace beatd {
namespace {

/// Counts quarter notes from another origin, and `factor` times as fast.
TempoMap recounted(const TempoMap& tempo, double origin, double factor) {
  std::vector<TempoSection> sections = tempo.sections();
  for (TempoSection& section : sections) {
    section.quarter = {(section.quarter.count - origin) * factor};
    section.bpm *= factor;
  }
  return TempoMap{std::move(sections)};
}

/// All the bars move, so each keeps its number and its meter.
void move_downbeat(Score& score, SongTime here) {
  const Quarters nearest = score.meters.quarter_of_beats(std::round(2 * score.beats_at(here)) / 2);
  const Quarters bar_line = score.meters.bar_start(score.meters.place_at(nearest).bar);
  score.tempo = recounted(*score.tempo, nearest - bar_line, 1);
}

/// Each change of meter keeps its moment in the song, and the bar that is playing still starts one.
void scale_tempo(Score& score, double factor, SongTime here) {
  const auto& sections = score.meters.sections();
  const BeatPlace playing = score.meters.place_at(score.tempo->quarter_at(here));
  const Quarters bar_line = score.meters.bar_start(playing.bar);
  const bool in_first_meter = playing.meter == &sections.front().meter;
  const double origin =
      in_first_meter ? std::fmod(bar_line.count, playing.meter->bar_length() / factor) : 0;
  const auto scaled = [&](Quarters quarter) { return Quarters{(quarter.count - origin) * factor}; };

  MeterMap meters(sections.front().meter);
  for (auto section = sections.begin() + 1; section != sections.end(); ++section) {
    meters.change(scaled(section->quarter), section->meter);
    const Quarters line = scaled(bar_line);
    if (&section->meter == playing.meter &&
        line - meters.bar_start(meters.place_at(line).bar) > 1e-6) {
      meters.change(line, section->meter);
    }
  }
  score.tempo = recounted(*score.tempo, origin, factor);
  score.meters = std::move(meters);
}

CueList cues_in(const Library& library, const std::string& segment) {
  return library.show().segments.contains(segment) ? library.segment(segment)->score->cues
                                                   : CueList{};
}

/// A cue with no equal is numbered by its place, so it gets the same id whatever is known.
CueList with_ids_kept(const CueList& edited, const CueList& known, std::int64_t first_id) {
  std::multimap<std::pair<SongTime, std::string_view>, const Cue*> unclaimed;
  std::int64_t fresh_id = first_id;
  for (const Cue& cue : known.all()) {
    unclaimed.emplace_hint(unclaimed.end(), std::pair{cue.time, std::string_view(cue.name)}, &cue);
    // A resumed show has ids that an earlier run gave out.
    fresh_id = cue.id < first_id + kCueIdsEach ? std::max(fresh_id, cue.id + 1) : fresh_id;
  }
  std::vector<Cue> cues(edited.all().begin(), edited.all().end());
  for (Cue& cue : cues) {
    const auto [first, end] = unclaimed.equal_range({cue.time, cue.name});
    const auto same = std::find_if(first, end, [&](const auto& each) {
      return each.second->duration == cue.duration && each.second->payload == cue.payload;
    });
    cue.id = same != end ? unclaimed.extract(same).mapped()->id : fresh_id;
    ++fresh_id;
  }
  return CueList{std::move(cues)};
}

void keep_cue_ids(std::shared_ptr<const Segment>& segment, const CueList& known,
                  std::int64_t first_id) {
  if (known.hash() != segment->score->cues.hash()) {
    segment = std::make_shared<const Segment>(
        with_cues(*segment, with_ids_kept(segment->score->cues, known, first_id)));
  }
}

}  // namespace

Segment with_score(Segment segment, Score score) {
  segment.score = std::make_shared<const Score>(std::move(score));
  return segment;
}

Segment with_cues(const Segment& segment, CueList cues) {
  return with_score(segment, {segment.score->tempo, segment.score->meters, std::move(cues)});
}

CueList cues_from_here(const CueList& old, const CueList& edited, SongTime from, SongTime here) {
  const auto under_way = [&](const CueList& cues) {
    std::map<std::int64_t, const Cue*> spans;
    for (const Cue* span : cues.spans_touching(here + SongTime{1}, here)) {
      spans[span->id] = span;
    }
    return spans;
  };
  const auto were = under_way(old);
  const auto are = under_way(edited);
  // A pass leaves out a span that ends as it begins, but this one has already started.
  const SongTime end = std::max(here, from + kSeamGrace + SongTime{1});

  CueList cues = old.followed_by(edited, here);
  for (const auto& [id, span] : were) {
    if (!are.contains(id) && span->end() > end) {
      cues =
          cues.without(*span).with({span->name, span->time, end - span->time, span->payload, id});
    }
  }
  // One that this pass has already started, and perhaps ended, does not start again.
  for (const auto& [id, span] : are) {
    if (!were.contains(id) &&
        std::ranges::count(old.spans_touching(span->time, here), id, &Cue::id) == 0) {
      cues = cues.with({span->name, here, span->end() - here, span->payload, id});
    }
  }
  return cues;
}

RereadShow::RereadShow(Show show, Library library, std::int64_t first_id)
    : matched_with_(std::move(library)), first_id_(first_id) {
  for (auto& [name, segment] : show.segments) {
    keep_cue_ids(segment, cues_in(matched_with_, name), first_id_);
  }
  show_ = std::make_shared<const Show>(std::move(show));
}

std::shared_ptr<const Show> RereadShow::in_place_of(const Library& library) const {
  if (library.show().source != show_->source) {
    return nullptr;
  }
  std::shared_ptr<Show> rematched;
  for (const auto& [name, segment] : show_->segments) {
    const CueList were = cues_in(matched_with_, name);
    const CueList are = cues_in(library, name);
    if (were.hash() != are.hash() && !were.added_since(are).empty()) {
      rematched = rematched ? rematched : std::make_shared<Show>(*show_);
      keep_cue_ids(rematched->segments.at(name), are, first_id_);
    }
  }
  return rematched ? rematched : show_;
}

Segment with_grid_repaired(const Segment& segment, GridRepair repair, double seconds,
                           SongTime here) {
  Score score = *segment.score;
  if (!score.tempo) {
    throw Error(fmt::format("'{}' has no grid to repair", words::printable(segment.name)));
  }
  if (repair == GridRepair::nudge) {
    score.tempo->start_at(to_seconds(score.tempo->time_of({})) + seconds);
  } else if (repair == GridRepair::downbeat) {
    move_downbeat(score, here);
  } else {
    scale_tempo(score, repair == GridRepair::half ? 0.5 : 2, here);
  }
  return with_score(segment, std::move(score));
}

}  // namespace beatd
