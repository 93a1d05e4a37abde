#pragma once

#include "conductor/player_model.hpp"

namespace beatd {

/// The point from which a player's future is known only in its own time, because it waits for a
/// pause to end: the player's own, or that of another whose boundary it waits for.
class Hold {
 public:
  Hold(const PlayerModel& player, Frame from);

  /// Takes a player that has been played on as if no pause held it. It gets its pause back, and
  /// what happens beyond gets kHeldFrame.
  void apply_to(Player& player) const;

 private:
  Frame from_;
  Transport transport_;
  std::optional<Occurrence> last_;  ///< Of the voice that played, or had ended.
  Frame last_cut_at_ = kHeldFrame;
};

}  // namespace beatd
