#include "conductor/boundary.hpp"

#include "beatd/schedule.hpp"

namespace beatd {

std::optional<Frame> next_boundary(Deck deck, const Selector& boundary, Frame first, Frame limit) {
  const Transport& transport = deck.player().transport;
  // Windows that double, so that a near boundary costs little however dense the cues are.
  FrameCount window = transport.rate().hertz / 4;
  for (Frame from = first; from <= limit; from = from + window, window *= 2) {
    const PlayerTime end = transport.time_at(from + window + 1);
    deck.extend_to(end);
    const PlayerTime start = transport.time_at(from - 1);
    for (const Scheduled& event : player_events(deck.player(), 0, boundary, start, end)) {
      if (event.frame && !event.midway && event.frame->floor() >= first) {
        return event.frame->floor() <= limit ? std::optional(event.frame->floor()) : std::nullopt;
      }
    }
    if (deck.stopped(from + window)) {
      break;
    }
  }
  const auto& voices = deck.player().voices;
  if (boundary.kind == EventKind::cue || voices.empty() ||
      voices.back().closing != Voice::Closing::end || voices.back().end == kNever) {
    return std::nullopt;
  }
  const auto end = transport.frame_of(voices.back().end);
  return end && end->ceil() >= first && end->ceil() <= limit ? std::optional(end->ceil())
                                                             : std::nullopt;
}

}  // namespace beatd
