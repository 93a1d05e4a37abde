#pragma once

#include "beatd/plan.hpp"

namespace beatd {

/// Ends a voice at a frame.
void cut_voice(Voice& voice, const Transport& transport, Frame frame, Voice::Closing closing);

/// Against the click of starting in mid-sound. After a pause, the fade of resuming does that.
Fade declick_fade(const Transport& transport, Frame frame, FrameCount declick);

/// Places and cuts one player's voices. It knows nothing of why.
class Arrangement {
 public:
  Arrangement(std::string name, SampleRate rate)
      : player{.name = std::move(name), .transport = Transport{rate}} {}

  [[nodiscard]] PlayerTime time_at(Frame frame) const { return player.transport.time_at(frame); }
  [[nodiscard]] bool paused(Frame frame) const { return player.transport.motion_at(frame).paused; }
  [[nodiscard]] bool stopped(Frame frame) const;
  /// In the silence between two items of a playlist. The next is already the last voice.
  [[nodiscard]] bool in_gap(Frame frame) const {
    return !player.voices.empty() && last().start > time_at(frame);
  }
  /// Stopped or in a gap: there is no grid to wait for.
  [[nodiscard]] bool silent(Frame frame) const { return stopped(frame) || in_gap(frame); }
  /// Those that have not ended by that time.
  [[nodiscard]] std::size_t overlays_after(PlayerTime time) const;
  Voice& last() { return player.voices.back(); }
  [[nodiscard]] const Voice& last() const { return player.voices.back(); }

  /// Carries the totals of what has been played over to it.
  void append(Voice voice);
  /// Ends the grid's voice.
  void cut(Frame frame, Voice::Closing closing = Voice::Closing::transition);
  void cut_overlays(Frame frame);
  /// Lets the sound of the last voice go on past its end: in a fade or, if that is zero and it has
  /// reached its exit, into its post-exit.
  void ring_out(SongTime fade = {});
  /// Of the last voice, if it starts at an entry that has one.
  void add_pre_entry();
  void forget_before(Frame frame);

  Player player;
};

}  // namespace beatd
