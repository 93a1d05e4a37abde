#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "beatd/plan.hpp"
#include "beatd/topic.hpp"

namespace beatd {

/// What makes an event the same event in two plans, whenever it is heard.
struct EventKey {
  Serial serial = 0;
  std::int64_t index = 0;

  auto operator<=>(const EventKey&) const = default;
};

/// The index of a feature's event is its row, with the feature's own number above these bits.
constexpr std::int64_t kFeatureRowMask = 0xFFFF'FFFF;

/// The indices of the events of kind `segment`, in the order in which they share a frame.
enum class SegmentMark { exit, end, transition, loop, entry };

/// An event as a plan holds it. It points into the plan, and must not outlive it.
struct Scheduled {
  EventKey key;
  const Player* player = nullptr;
  PlayerTime time{};
  std::optional<ExactFrame> frame{};  ///< Empty while a pause holds it.
  const Voice* voice = nullptr;
  SongTime song_time{};
  const Cue* cue = nullptr;
  const TransportEvent* transport_event = nullptr;
  const Features::value_type* feature = nullptr;
  bool midway = false;  ///< A span cue or a chord that was entered after its start.

  /// Whether `voice` and `song_time` also give the player's position.
  [[nodiscard]] bool on_grid() const {
    return voice != nullptr && voice->role == Voice::Role::grid;
  }
};

/// The selected events whose nearest frame is in [first, end), in order.
std::vector<Scheduled> events_between(const Plan& plan, const Selector& selector, Frame first,
                                      Frame end);

/// One player's selected events in [first, end) of its own time, held or not, in order.
/// Transport events belong to frames rather than to that time, and are not among them.
std::vector<Scheduled> player_events(const Player& player, const Selector& selector,
                                     PlayerTime first, PlayerTime end);

/// Where an event stands in its voice, which no later plan changes.
struct EventPlace {
  Serial voice = 0;  ///< 0 for a transport event.
  SongTime time{};

  static EventPlace of(const Scheduled& event);
};

/// Finds the events of an earlier plan in this one, however far they have moved.
class EventFinder {
 public:
  EventFinder(const Plan& plan, const Selector& selector);

  /// Empty if it is no longer planned.
  [[nodiscard]] std::optional<Scheduled> find(EventKey key, EventPlace place) const;

 private:
  const Selector& selector_;
  /// By the serial of a voice or a transport event.
  std::unordered_map<Serial, Scheduled> owners_;
};

/// The part of an event's topic that follows the player: `sword`, `entry/combat`; or nothing.
std::string event_name(const Scheduled& event, EventKind kind);

}  // namespace beatd
