#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "beatd/topic.hpp"

namespace beatd {

/// What a player can be told to do.
namespace action {

struct Play {};
struct Pause {};
struct Resume {};
struct Stop {};
struct Seek {
  Place place;
};
struct Loop {
  bool on = true;
  std::optional<Place> start{};
  std::optional<Place> end{};
};
struct Speed {
  double factor = 1;
  Nanoseconds over{};
};
struct Gain {
  double level = 1;
  Nanoseconds over{};
};
struct Load {
  std::shared_ptr<const Segment> segment;
  Loop loop{.on = false};
  bool paused = false;
};

}  // namespace action

using Action = std::variant<action::Play, action::Pause, action::Resume, action::Stop, action::Seek,
                            action::Loop, action::Speed, action::Gain, action::Load>;

struct Step {
  Action action;
  std::string player = "main";
};

using OrderId = std::uint64_t;

/// Steps that land on one frame, or not at all.
struct Order {
  std::vector<Step> steps;
  /// The grid or cues to wait for. Its player is always named.
  std::optional<Selector> boundary{};
  Nanoseconds delay{};
  Frame not_before{};
  /// A pending order to withdraw.
  std::optional<OrderId> cancels{};
};

struct Receipt {
  OrderId id = 0;
  std::optional<Frame> frame;  ///< Empty while a pause holds its boundary.
};

}  // namespace beatd
