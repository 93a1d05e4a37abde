#include "beatd/plan.hpp"

#include <algorithm>

namespace beatd {

Serial Serials::at(SongTime time) const {
  const auto after = std::ranges::upper_bound(stretches, time, {}, &Stretch::from);
  return after == stretches.begin() ? voice : std::prev(after)->serial;
}

Serial Serials::of(const Cue& cue) const {
  const auto returned = cues.find(cue.id);
  return returned != cues.end() ? returned->second.serial : at(cue.time);
}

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
  return found == players.end() || found->removed ? nullptr : &*found;
}

}  // namespace beatd
