#pragma once

#include "conductor/performance.hpp"

namespace beatd {

/// A plan must be made afresh at each multiple of this, if no command has asked for one.
constexpr std::chrono::seconds kReplanEvery{2};

/// A command that has been accepted and has not landed.
struct PendingOrder {
  OrderId id = 0;
  std::shared_ptr<const Order> order;
  std::optional<Frame> frame{};  ///< Empty if it is not on its way to land, as in a pause.
  std::string drop_cause{};      ///< Why it will be dropped instead, if nothing changes.
};

/// Turns orders into plans. It is a plain value that reads no clock: to try something, copy it.
///
/// It holds what has happened up to now() and the orders that are still to land. Each plan plays
/// the future out afresh on a copy, so withdrawing an order needs no undoing.
class Conductor {
 public:
  Conductor(SampleRate rate, FrameCount declick);

  /// Takes an order at now(). Throws Error, and changes nothing, if it cannot be carried out.
  Receipt submit(Order order);
  /// Moves now() forward, landing the orders that fall due.
  void advance(Frame frame);
  /// Takes the true length of a segment that a player has. Returns whether that was news.
  bool correct_length(const std::string& player, const Segment& segment, SongTime length);

  /// The plan around now(), if no more orders come. Its run id and version are left blank.
  /// Each goes on from the one before, so every plan that is made must be used.
  const std::shared_ptr<const Plan>& plan();

  [[nodiscard]] Frame now() const { return performance_.now(); }
  [[nodiscard]] const Roster& players() const { return performance_.players; }
  [[nodiscard]] OrderId next_id() const { return next_id_; }
  [[nodiscard]] const std::vector<Performance::Waiting>& waiting() const {
    return performance_.waiting();
  }
  /// The same, with where each will land. That means playing out up to ten minutes.
  [[nodiscard]] std::vector<PendingOrder> pending() const;
  /// Where all its sound ends if no more orders come. Empty if that is not before `limit`.
  [[nodiscard]] std::optional<Frame> end_of_music(Frame limit) const;

 private:
  Receipt take(Order order, Performance& next) const;

  SampleRate rate_;
  FrameCount declick_;
  Performance performance_;
  OrderId next_id_ = 1;
  Serial next_serial_ = 1;
  std::shared_ptr<const Plan> plan_;
  bool changed_ = true;  ///< Since plan_ was made.
  bool plan_has_score_edits_ = false;
};

}  // namespace beatd
