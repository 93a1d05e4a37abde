#pragma once

#include "beatd/plan.hpp"
#include "conductor/order.hpp"

namespace beatd {

/// The frame on which a step lands, and the id of what it begins.
struct Moment {
  Frame frame;
  std::uint64_t id = 0;
};

/// One player: what it has played, and how it goes on if nothing more is said.
class Deck {
 public:
  Deck(std::string name, SampleRate rate, FrameCount declick);

  /// Throws Error if the action makes no sense here. Frames must not go back.
  void apply(const Action& action, Moment moment);
  /// Adds the voices that begin by `time`.
  void extend_to(PlayerTime time);
  void extend_to(Frame frame) { extend_to(player_.transport.time_at(frame)); }
  /// Takes a new version of a segment, such as one whose true length has become known.
  void replace(const Segment& old, const std::shared_ptr<const Segment>& segment, Frame frame);
  void forget_before(Frame frame);

  [[nodiscard]] const Player& player() const { return player_; }
  [[nodiscard]] const std::shared_ptr<const Segment>& segment() const { return segment_; }
  [[nodiscard]] bool paused(Frame frame) const { return player_.transport.span_at(frame).paused; }
  [[nodiscard]] bool stopped(Frame frame) const;

 private:
  void run(action::Play play, Moment moment);
  void run(action::Pause pause, Moment moment);
  void run(action::Resume resume, Moment moment);
  void run(action::Stop stop, Moment moment);
  void run(const action::Seek& seek, Moment moment);
  void run(const action::Loop& loop, Moment moment);
  void run(action::Speed speed, Moment moment);
  void run(action::Gain gain, Moment moment);
  void run(const action::Load& load, Moment moment);

  [[nodiscard]] const Segment& loaded() const;
  [[nodiscard]] std::optional<Region> loop_region(const action::Loop& loop) const;
  [[nodiscard]] PlayerTime time_at(Frame frame) const { return player_.transport.time_at(frame); }
  void begin_voice(SongTime from, Voice::Opening opening, Moment moment);
  void append(Voice voice);
  /// Works out where the last voice ends if it is left alone from `now` on.
  void settle(PlayerTime now);
  void cut(Frame frame);
  void leave_tail(Frame frame);
  void announce(std::string name, Moment moment);

  Player player_;
  FrameCount declick_;
  std::shared_ptr<const Segment> segment_;
  std::optional<Region> loop_;  ///< Its end is kForever for "to the end of the song".
};

}  // namespace beatd
