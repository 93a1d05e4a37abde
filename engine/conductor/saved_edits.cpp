#include "conductor/saved_edits.hpp"

#include <fmt/core.h>

#include "beatd/wire/plans.hpp"
#include "beatd/words/text.hpp"

namespace beatd {
namespace {

wire::ScoreHash hash_of_cues(const Score& score) {
  return wire::hash_of(wire::encode_score({std::nullopt, {}, score.cues}));
}

wire::ScoreHash hash_of_grid(const Score& score) {
  return wire::hash_of(wire::encode_score({score.tempo, score.meters, {}}));
}

}  // namespace

v1::SavedPlayer::Edits save_edits(const Score& score, const ScoreEdits& edits) {
  v1::SavedPlayer::Edits saved;
  saved.set_score(wire::encode_score(score));
  if (edits.before_cues) {
    saved.set_cues_were(hash_of_cues(*edits.before_cues));
  }
  if (edits.before_grid) {
    saved.set_grid_was(hash_of_grid(*edits.before_grid));
  }
  return saved;
}

EditedSegment restore_edits(const Segment& fresh, const v1::SavedPlayer::Edits& saved,
                            std::vector<std::string>& warnings) {
  const auto still = [&](bool same, std::string_view what) {
    if (!same) {
      warnings.push_back(
          fmt::format("the files of '{}' give {}, in place of what commands had made",
                      words::printable(fresh.name), what));
    }
    return same;
  };
  const Score edited = wire::decode_score(saved.score());
  auto segment = std::make_shared<Segment>(fresh);
  auto score = std::make_shared<Score>(*fresh.score);
  ScoreEdits edits;
  if (saved.has_cues_were() && still(saved.cues_were() == hash_of_cues(*score), "new cues")) {
    score->cues = edited.cues;
    edits.before_cues = fresh.score;
  }
  if (saved.has_grid_was() &&
      still(fresh.awaits_beats || saved.grid_was() == hash_of_grid(*score), "a new grid")) {
    score->tempo = edited.tempo;
    score->meters = edited.meters;
    segment->awaits_beats.reset();
    edits.before_grid = fresh.score;
  }
  segment->score = std::move(score);
  return {std::move(segment), edits};
}

}  // namespace beatd
