#pragma once

#include "beatd/position.hpp"
#include "conductor/arrangement.hpp"
#include "conductor/controls.hpp"
#include "conductor/sequence.hpp"

namespace beatd {

using OrderId = std::uint64_t;

/// Where one step of an order lands.
struct Moment {
  Frame frame;
  OrderId id = 0;
  /// The boundary in the player's time, of which `frame` is rounded down. What is reckoned from it
  /// comes out the same at any speed.
  std::optional<PlayerTime> boundary{};
};

/// One player: its parts, and how it goes on if nothing more is said. It turns what its sequence
/// selects from its library into voices. What commands do to it is in actions.cpp.
class PlayerModel {
 public:
  PlayerModel(std::string name, SampleRate rate, FrameCount declick)
      : arrangement(std::move(name), rate), declick_(declick) {}

  [[nodiscard]] const std::string& name() const { return arrangement.player.name; }
  [[nodiscard]] const Transport& transport() const { return arrangement.player.transport; }
  Transport& transport() { return arrangement.player.transport; }
  /// These two throw Error if nothing is loaded.
  [[nodiscard]] const Show& show() const;
  [[nodiscard]] const Segment& segment() const;
  /// Stopped, and not merely on the very frame at which its music ends.
  [[nodiscard]] bool is_over(Frame frame) const;
  /// The place in the song of the last voice.
  [[nodiscard]] SongTime place_at(const Moment& moment) const;
  /// Counts the times that it has entered a segment.
  [[nodiscard]] std::uint64_t entries() const { return entries_; }
  /// For a change of level: at least the declick, if that level is being heard.
  [[nodiscard]] FrameCount glide_frames(Nanoseconds over, Frame frame) const;

  /// Adds the voices that begin before `time`. One that would begin on it is left open, so that
  /// a command which lands there can still take its place. `now` is for what a pause holds.
  void extend_to(PlayerTime time, Frame now = kHeldFrame);
  /// The same, with the voice that begins on that frame.
  void extend_through(Frame frame) { extend_to(arrangement.time_at(frame) + SongTime{1}, frame); }

  /// Starts a pass through the selected segment.
  void begin_voice(SongTime from, Voice::Opening opening, const Moment& moment);
  /// Works out where the last voice ends if it is left alone from `now` on.
  void settle(PlayerTime now);
  /// Leaves what is playing, and takes a route.
  void cross(const Route& route, const Moment& moment);
  /// Ends all its sound.
  void silence(Frame frame);
  /// Gives the voice that is playing the cues that its segment now has.
  void take_new_cues(const Moment& moment);
  /// Takes the true length of a segment, once decoding has shown it. Returns whether that was news.
  bool correct_length(const Segment& measured, SongTime length, Frame frame);

  /// Adds a transport event. `removed` stays the last.
  void announce(TransportEvent event) {
    auto& events = arrangement.player.transport_events;
    const bool is_gone =
        arrangement.player.removed && !events.empty() && events.back().frame == event.frame;
    events.insert(events.end() - (is_gone ? 1 : 0), std::move(event));
  }
  /// Announces whether it plays, if that has changed or, with `new_music`, in any case.
  void announce_play_state(const Moment& moment, bool new_music);

  Library library;
  Sequence sequence;
  Controls controls;
  Arrangement arrangement;
  OrderId loaded_by = 0;
  Frame busy_at;  ///< When it was last known to sound, or was last given a command.

 private:
  void begin_next_pass();
  void begin_next_segment(Frame frame);
  /// Fades in the last voice, which has just been placed, and adds its pre-entry.
  void lead_in(const FadeLength& fade);
  void warn(const Entering& entering, Frame frame);

  FrameCount declick_;
  bool played_out_ = false;  ///< The last voice has ended, and its post-exit has been placed.
  std::uint64_t entries_ = 0;
  PlayState announced_ = PlayState::stopped;
};

}  // namespace beatd
