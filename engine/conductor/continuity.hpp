#pragma once

#include "beatd/plan.hpp"

/// A future is played out afresh for each plan, and knows nothing of the plans before it. These
/// functions join it to what has been heard and announced.
namespace beatd {

/// An event announced with the longest lead at the top speed is this far off in its player's time.
/// It must stay in the plan however much the player then slows down, or it would look cancelled.
constexpr SongTime kAnnouncedReach = std::chrono::seconds{44};

struct Joint {
  Frame now;
  FrameCount declick = 0;
  /// The plan before had edits of a score waiting, so cues may have come back.
  bool cues_may_return = false;
  Serial& next_serial;
};

/// Makes a player of a new plan go on from `before`, the same player in the last plan:
/// - Events that `before` has keep their serials, and all others get new ones.
/// - A lead-in that is sounding and is no longer planned is cut. One that should have begun and
///   has not is faded in.
/// - Transport events that have been heard are carried over.
void join(const Player& before, Player& player, const Joint& joint);

/// Adds the short fades that follow a pause or a cut, from `now` on.
void add_tails(Player& player, Frame now, FrameCount declick);

}  // namespace beatd
