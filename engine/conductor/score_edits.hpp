#pragma once

#include "conductor/library.hpp"

/// New versions of scores. A cue's id names the same cue in every version.
namespace beatd {

/// Cues from files are numbered from 0. A command or a reload numbers its own from a multiple of
/// this, and so never gives out an id that another cue has had.
constexpr std::int64_t kCueIdsEach = 1 << 24;

Segment with_score(Segment segment, Score score);
Segment with_cues(const Segment& segment, CueList cues);

/// The cues for a pass that began at `from` and is at `here` when they change. A span that is under
/// way and has been removed ends here, and one that has been added starts here, so starts and ends
/// stay paired.
CueList cues_from_here(const CueList& old, const CueList& edited, SongTime from, SongTime here);

/// A show that was read again. Its cues take the ids of their equals in `old`, and the others get
/// new ones from `first_id` on.
Show with_cue_ids_kept(Show edited, const Library& old, std::int64_t first_id);

enum class GridRepair { nudge, half, twice, downbeat };

/// `seconds` is the size of a nudge, and `here` the playhead. Throws Error.
Segment with_grid_repaired(const Segment& segment, GridRepair repair, double seconds,
                           SongTime here);

}  // namespace beatd
