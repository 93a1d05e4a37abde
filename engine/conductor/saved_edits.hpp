#pragma once

#include "beatd/segment.hpp"
#include "beatd/v1/saved.pb.h"

/// Cues and grids that commands have changed. Each is kept only for as long as the files still give
/// what it replaced, so that an edit of the files is never hidden by an older command.
namespace beatd {

struct ScoreEdits {
  std::shared_ptr<const Score> before_cues;  ///< Null if its cues are as they were read.
  std::shared_ptr<const Score> before_grid;
};

v1::SavedPlayer::Edits save_edits(const Score& score, const ScoreEdits& edits);

struct EditedSegment {
  std::shared_ptr<const Segment> segment;
  ScoreEdits edits{};
};

/// Throws Error if what was saved is not a score.
EditedSegment restore_edits(const Segment& fresh, const v1::SavedPlayer::Edits& saved,
                            std::vector<std::string>& warnings);

}  // namespace beatd
