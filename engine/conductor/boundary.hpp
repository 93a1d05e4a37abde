#pragma once

#include "conductor/player_model.hpp"

namespace beatd {

/// What a player comes to if it is left alone.
struct Boundary {
  PlayerTime time;
  bool reached = true;           ///< If not, its music ends at that time without the boundary.
  bool in_same_segment = false;  ///< It enters no segment on the way.
};

/// The first boundary in [first, limit) of a player's time, or else the end of its music if that
/// comes before `limit`. The end of a segment counts as a point of every grid.
std::optional<Boundary> next_boundary(const PlayerModel& player, const Selector& boundary,
                                      PlayerTime now, PlayerTime first, PlayerTime limit);

}  // namespace beatd
