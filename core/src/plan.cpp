#include "beatd/plan.hpp"

#include <algorithm>

namespace beatd {

const Voice* Player::voice_at(ExactFrame frame) const {
  const Frame whole = frame.floor();
  auto after = std::ranges::upper_bound(voices, transport.time_at(frame), {}, &Voice::start);
  while (after != voices.begin() && std::prev(after)->placed_at > whole) {
    --after;
  }
  return after == voices.begin() ? nullptr : &*std::prev(after);
}

const Player* Plan::find(std::string_view player) const {
  const auto found = std::ranges::find(players, player, &Player::name);
  return found == players.end() ? nullptr : &*found;
}

}  // namespace beatd
