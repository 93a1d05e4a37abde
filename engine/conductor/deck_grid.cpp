#include <fmt/core.h>

#include "beatd/words/text.hpp"
#include "conductor/deck.hpp"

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

void repair(Score& score, action::Regrid regrid, SongTime here) {
  using enum action::Regrid::Change;
  if (regrid.change == nudge) {
    score.tempo->start_at(to_seconds(score.tempo->time_of({})) + regrid.seconds);
    return;
  }
  const Meter meter = *score.meters.place_at(score.tempo->quarter_at(here)).meter;
  const double bar = meter.bar_length();
  if (regrid.change == downbeat) {
    const Quarters nearest =
        score.meters.quarter_of_beats(std::round(2 * score.beats_at(here)) / 2);
    score.tempo = recounted(*score.tempo, nearest.count - std::floor(nearest.count / bar) * bar, 1);
  } else {
    // The bar that is playing still starts one.
    const double factor = regrid.change == half ? 0.5 : 2;
    const Quarters bar_line =
        score.meters.bar_start(score.meters.place_at(score.tempo->quarter_at(here)).bar);
    score.tempo = recounted(*score.tempo, std::fmod(bar_line.count, bar / factor), factor);
  }
  score.meters = MeterMap{meter};
}

std::shared_ptr<const Segment> with_score(const Segment& segment, Score score) {
  auto edited = std::make_shared<Segment>(segment);
  edited->score = std::make_shared<const Score>(std::move(score));
  edited->awaits_beats.reset();
  return edited;
}

}  // namespace

void Deck::run(action::Regrid regrid, Moment moment) {
  const PlayerTime now = stage_.time_at(moment.frame);
  extend_to(now + SongTime{1});
  Score score = *loaded().score;
  if (!score.tempo) {
    throw Error(fmt::format("'{}' has no grid to repair", words::printable(loaded().name)));
  }
  const bool sounding = !stopped(moment.frame) && stage_.last().start <= now;
  const SongTime here = sounding ? stage_.last().song_time(now) : SongTime{};
  repair(score, regrid, here);
  // The beats are others from here on, so they are those of a new pass. The sound goes on.
  if (sounding) {
    stage_.cut(moment.frame, Voice::Closing::cut);
  }
  const auto old = now_.segment;
  replace(*old, with_score(*old, std::move(score)), moment.frame);
  auto& before = edited_[old->name.text()].before_grid;
  before = before ? before : old->score;
  if (sounding) {
    begin_voice(here, Voice::Opening::jump, moment);
  }
  announce("grid", moment);
}

void Deck::run(const action::GiveBeats& beats, Moment moment) {
  const auto old = named(show().segments, "segment", beats.segment);
  if (old->awaits_beats) {
    replace(*old, with_score(*old, {beats.tempo, beats.meters, old->score->cues}), moment.frame);
  }
}

}  // namespace beatd
