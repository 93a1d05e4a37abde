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

/// A show that was read again. Its cues take the ids of their equals in the player's library, and
/// the others get new ones.
class RereadShow {
 public:
  RereadShow() = default;
  /// New ids begin at `first_id`. This can take long, so it is done before the reload lands.
  RereadShow(Show show, Library library, std::int64_t first_id);

  [[nodiscard]] bool empty() const { return show_ == nullptr; }
  /// The show to take the place of `library`. An id that has left the library since, or names
  /// another cue there by now, is not used. Null if the library holds other music.
  [[nodiscard]] std::shared_ptr<const Show> in_place_of(const Library& library) const;

 private:
  std::shared_ptr<const Show> show_;
  Library matched_with_;
  std::int64_t first_id_ = 0;
};

enum class GridRepair { nudge, half, twice, downbeat };

/// `seconds` is the size of a nudge, and `here` the playhead. Throws Error.
Segment with_grid_repaired(const Segment& segment, GridRepair repair, double seconds,
                           SongTime here);

}  // namespace beatd
