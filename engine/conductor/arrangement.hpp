#pragma once

#include "beatd/plan.hpp"

namespace beatd {

/// Places and cuts one player's voices, and keeps the sound free of clicks. It knows nothing of
/// why: that is the deck's business.
class Arrangement {
 public:
  Arrangement(std::string name, SampleRate rate, FrameCount declick);

  [[nodiscard]] PlayerTime time_at(Frame frame) const { return player.transport.time_at(frame); }
  [[nodiscard]] bool paused(Frame frame) const { return player.transport.motion_at(frame).paused; }
  [[nodiscard]] bool stopped(Frame frame) const;
  /// In the silence between two items of a playlist. The next is already the last voice.
  [[nodiscard]] bool waiting(Frame frame) const {
    return !player.voices.empty() && last().start > time_at(frame);
  }
  [[nodiscard]] FrameCount declick() const { return declick_; }
  /// Against the click of starting in mid-sound. After a pause the fade of resuming does that.
  [[nodiscard]] Fade declick_fade(Frame frame) const;
  Voice& last() { return player.voices.back(); }
  [[nodiscard]] const Voice& last() const { return player.voices.back(); }

  /// Carries the totals of what has been played over to it.
  void append(Voice voice);
  /// Ends the grid's voice. With `ring_out` its sound fades over that long or, if that is zero and
  /// this is its exit, goes on into its post-exit.
  void cut(Frame frame, Voice::Closing closing = Voice::Closing::transition,
           std::optional<SongTime> ring_out = {});
  void cut_overlays(Frame frame);
  void pause(Frame frame);

  void add_overlay(Voice voice);
  /// Of the last voice.
  void add_pre_entry();
  void add_post_exit(Voice voice);

  /// A lead-in is placed only when what it leads to lands, so a command can take away one that is
  /// already sounding, or bring in one that should have begun. Given the player's future before
  /// and after a command at `frame`, this fades out the first kind and fades in the second.
  void reconcile(const Player& before, const Player& after, Frame frame);
  /// Adds what can be known only once the future is played out.
  void finish();
  void forget_before(Frame frame);

  Player player;

 private:
  /// `motion` is the span that the voice was sounding under.
  void leave_tail(const Voice& voice, Motion motion, Frame frame);
  void cut_voice(Voice& voice, Frame frame, Voice::Closing closing) const;

  FrameCount declick_;
  std::map<Occurrence, Fade> late_starts_;
};

}  // namespace beatd
