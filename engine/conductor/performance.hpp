#pragma once

#include <functional>

#include "conductor/order.hpp"
#include "conductor/roster.hpp"

namespace beatd {

/// How long a command may wait.
constexpr std::chrono::minutes kLongestWait{10};

/// The cause that is announced for the orders whose place this one takes.
std::string replaced_by(OrderId id, const Order& order);

/// The players, and the orders that are still to land. It moves only forward in time, so to see the
/// future, run a copy.
class Performance {
 public:
  struct Waiting {
    OrderId id = 0;
    std::shared_ptr<const Order> order;
    /// In its timekeeper's time. If its boundary has not come by then, it is dropped.
    PlayerTime deadline = kNever;
  };
  /// Is told of each order that stops waiting, with the cause if it is dropped.
  using Observer = std::function<void(OrderId, Frame, const std::string& cause)>;

  Performance(SampleRate rate, FrameCount declick) : players(rate, declick) {}

  [[nodiscard]] Frame now() const { return now_; }
  /// In the order in which they were given.
  [[nodiscard]] const std::vector<Waiting>& waiting() const { return waiting_; }

  /// Whether some waiting order is for that player, or waits for it.
  [[nodiscard]] bool awaits(const std::string& player) const;

  /// Makes the players that an order is for, if it may. Throws Error.
  void make_players(OrderId id, const Order& order);
  /// Lands an order now. Throws Error, after which this may have changed in part.
  void land_now(OrderId id, const Order& order);
  /// Lets an order wait.
  void add(Waiting waiting) { waiting_.push_back(std::move(waiting)); }
  /// Announces on the `transport/` of each of an order's players what has become of it.
  void announce(const Waiting& waiting, const std::string& name, const std::string& cause = {},
                bool is_fault = false);
  /// Drops the orders that pass a test, and announces that. Returns how many there were.
  std::size_t drop_if(const std::function<bool(const Waiting&)>& test, const std::string& cause);

  /// Moves now() forward, landing the orders that fall due.
  void run_to(Frame frame, const Observer& observer = {});
  /// The same, but only until that order has landed or been dropped. Throws Error for the second.
  std::optional<Frame> run_until_landed(OrderId id, Frame limit);
  /// Lands the orders that wait for music within `reach` of each player's time, as if every pause
  /// ended at once. What that adds to a paused player, or on its word, gets kHeldFrame.
  /// Returns the players, carried on to the same reach.
  std::vector<Player> play_out(Frame horizon, SongTime reach) &&;

  Roster players;

 private:
  struct Landing {
    Frame frame;
    std::optional<PlayerTime> boundary{};  ///< In its timekeeper's time.
    std::string failure{};                 ///< Why it is dropped there instead.
  };
  /// Gives the last frame on which to look for an order's landing.
  using Limit = std::function<Frame(const Order&)>;
  /// Is called after each order has stopped waiting, and returns whether to go on.
  using AfterEach = std::function<bool(const Waiting&, const std::string& cause)>;

  void land_all(const Limit& limit, const AfterEach& after_each);
  [[nodiscard]] std::optional<Landing> find_landing(const Waiting& waiting, Frame limit) const;
  /// Returns why it was dropped instead, if it was.
  std::string land_or_drop(const Waiting& waiting, const Landing& landing);
  void perform_steps(OrderId id, const Order& order, std::optional<PlayerTime> boundary);
  /// Whether it waits for a named cue that its timekeeper reaches without leaving its segment.
  [[nodiscard]] bool awaits_cue_here(const Waiting& waiting) const;
  /// Whether a player must be kept, for this order or one that waits.
  [[nodiscard]] Roster::IsAwaited is_busy(const Order& order) const;
  void drop_replaced(OrderId id, const Order& order);

  Frame now_;
  std::vector<Waiting> waiting_;
};

}  // namespace beatd
