#pragma once

#include <functional>

#include "conductor/actions.hpp"

namespace beatd {

/// The players. One that has been removed stays a while, unseen, until its last events are old.
class Roster {
 public:
  using IsAwaited = std::function<bool(const std::string& player)>;

  Roster(SampleRate rate, FrameCount declick);

  /// Null if there is none, or it has been removed.
  [[nodiscard]] const PlayerModel* find(const std::string& name) const;
  /// These throw Error, with the nearest name.
  [[nodiscard]] const PlayerModel& at(const std::string& name) const;
  PlayerModel& at(const std::string& name);
  /// Also one that has been removed. Null once that is forgotten.
  PlayerModel* find_even_removed(const std::string& name);

  /// With those that have been removed. The first is `main`.
  [[nodiscard]] const std::vector<PlayerModel>& all() const { return players_; }
  std::vector<PlayerModel>& all() { return players_; }

  /// Makes a player if it is missing, in place of the one that has been idle longest if there are
  /// too many. Throws Error.
  void make(const std::string& name, Policy::Makes how, const Moment& moment,
            const IsAwaited& awaited);
  /// Forgets what is more than a plan's reach before `now`.
  void forget_past(Frame now, const IsAwaited& awaited);

 private:
  void make_room(const Moment& moment, const IsAwaited& awaited);

  SampleRate rate_;
  FrameCount declick_;
  std::vector<PlayerModel> players_;
};

}  // namespace beatd
