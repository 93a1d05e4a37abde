#include "conductor/hold.hpp"

namespace beatd {

Hold::Hold(const PlayerModel& player, Frame from) : from_(from), transport_(player.transport()) {
  if (const Arrangement& arrangement = player.arrangement; !arrangement.player.voices.empty()) {
    last_ = arrangement.last().occurrence;
    last_cut_at_ = arrangement.stopped(from) ? arrangement.last().cut_at : kHeldFrame;
  }
}

void Hold::apply_to(Player& player) const {
  player.transport = transport_;
  const auto hold = [&](Frame& frame) { frame = frame >= from_ ? kHeldFrame : frame; };
  // A pause holds a player's voices by itself.
  const bool paused = transport_.motions().back().paused;
  for (auto* voices : {&player.voices, &player.overlays}) {
    for (Voice& voice : *voices) {
      hold(voice.cut_at);
      if (!paused) {
        hold(voice.placed_at);
      }
    }
  }
  // A held command can end the music at the very point of the pause, as `loop off` does at a seam.
  // Music that had ended there already stays ended, even if such a command cuts it again.
  for (Voice& voice : player.voices) {
    if (paused && voice.occurrence == last_ && voice.end <= transport_.time_at(from_)) {
      voice.cut_at = last_cut_at_;
    }
  }
  for (TransportEvent& event : player.transport_events) {
    hold(event.frame);
  }
}

}  // namespace beatd
