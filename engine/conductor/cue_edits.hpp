#pragma once

#include "conductor/order.hpp"

/// New versions of segments, in which the cues that remain keep their ids.
namespace beatd {

std::shared_ptr<const Segment> with_cues(const Segment& segment, CueList cues);

/// Throws Error if the place or the cue does not exist.
std::shared_ptr<const Segment> with_edited_cues(const Segment& segment,
                                                const action::EditCues& edit);

/// The cues for a pass that is at `here` when they change. A span that is under way and has been
/// removed ends here, and one that has been added starts here, so starts and ends stay paired.
CueList cues_from_here(const CueList& old, const CueList& edited, SongTime here);

/// The edited show. Its cues take the ids of those in `old` that have the same name and time.
std::shared_ptr<const Show> with_cue_ids_kept(Show edited, const Show& old);

}  // namespace beatd
