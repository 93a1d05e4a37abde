#include "conductor/boundary.hpp"

#include "beatd/schedule.hpp"

namespace beatd {
namespace {

std::vector<ExactFrame> boundaries_in(const Player& player, const Selector& boundary,
                                      PlayerTime first, PlayerTime end) {
  std::vector<ExactFrame> frames;
  const auto add = [&](std::optional<ExactFrame> frame) {
    if (frame) {
      frames.push_back(*frame);
    }
  };
  for (const Voice& voice : player.voices) {
    const bool counts = boundary.kind == EventKind::segment ||
                        (boundary.kind != EventKind::cue && voice.closing != Voice::Closing::loop);
    if (counts && !voice.was_cut() && voice.end >= first && voice.end < end) {
      add(player.transport.frame_of(voice.end));
    }
  }
  if (boundary.kind != EventKind::segment) {
    for (const Scheduled& event : player_events(player, 0, boundary, first, end)) {
      add(event.midway ? std::nullopt : event.frame);
      // A seam is on a whole sample, so its downbeat may lie just after it. Landing between the
      // two would begin a pass only to cut it.
      if (!event.midway && event.on_grid() && event.time - event.voice->start <= kSeamGrace) {
        add(player.transport.frame_of(event.voice->start));
      }
    }
  }
  std::ranges::sort(frames, {}, &ExactFrame::index);
  return frames;
}

}  // namespace

std::optional<Frame> next_boundary(Deck deck, const Selector& boundary, Frame first, Frame limit) {
  const Transport& transport = deck.player().transport;
  // Windows that double, so that a near boundary costs little however dense the cues are.
  FrameCount window = transport.rate().hertz / 4;
  for (Frame from = first; from <= limit; from = from + window, window *= 2) {
    const PlayerTime end = transport.time_at(from + window + 1) + kSeamGrace;
    deck.extend_to(end);
    const PlayerTime start = transport.time_at(from - 1);
    for (const ExactFrame frame : boundaries_in(deck.player(), boundary, start, end)) {
      if (frame.floor() >= first) {
        return frame.floor() <= limit ? std::optional(frame.floor()) : std::nullopt;
      }
    }
    if (deck.stopped(from + window)) {
      break;
    }
  }
  return std::nullopt;
}

}  // namespace beatd
