#pragma once

#include <vector>

#include "conductor/deck.hpp"

namespace beatd {

using Repertoires = std::map<std::string, Repertoire>;  ///< By player.

/// Turns orders into plans. It is a plain value that reads no clock: to try something, copy it.
///
/// It holds what has happened up to now() and the orders that are still to land. The future is
/// not stored: unroll() plays it out on a copy, so withdrawing an order needs no undoing.
class Conductor {
 public:
  Conductor(SampleRate rate, FrameCount declick);

  /// Takes an order at now(). Throws Error, and changes nothing, if it cannot be carried out.
  Receipt submit(Order order);
  /// Moves now() forward, landing the orders that fall due.
  void advance(Frame frame);
  void replace(const Segment& old, const std::shared_ptr<const Segment>& segment);

  /// The plan around now(), if no more orders come. Its run id and version are left blank.
  [[nodiscard]] Plan unroll() const;
  [[nodiscard]] Repertoires repertoires() const;
  /// Adds its players as they are at now(), and the commands that have not landed.
  void save(v1::SavedShow& show) const;
  [[nodiscard]] Frame now() const { return now_; }

 private:
  struct Pending {
    OrderId id;
    Order order;
  };

  /// Lands orders up to `frame`, or until `watched` has landed, and then returns its frame.
  /// An order that fails is dropped; if it is `watched`, the error is thrown.
  std::optional<Frame> run_to(Frame frame, OrderId watched = 0);
  void land(const Pending& pending);
  [[nodiscard]] std::optional<Frame> landing(const Order& order, Frame limit) const;
  /// The decks as they will be once the plan has been played.
  [[nodiscard]] std::vector<Deck> play_out() const;
  /// Lands what a pause or a slow speed keeps past the horizon, so that its events stay in the
  /// plan, held or far off, instead of looking cancelled.
  void land_beyond(Frame horizon);

  Receipt take(Order order);
  /// Turns a change of state into a transition, in place of any that is still to come.
  void route(Order& order, Step& step);
  void drop_needless_boundary(Order& order) const;
  [[nodiscard]] std::size_t index_of(const std::string& name) const;
  [[nodiscard]] const Deck& deck(const std::string& name) const { return decks_[index_of(name)]; }
  void add_players(const Order& order);

  SampleRate rate_;
  FrameCount declick_;
  Frame now_;
  OrderId next_id_ = 1;
  std::vector<Deck> decks_;
  std::vector<Pending> pending_;
};

}  // namespace beatd
