#pragma once

#include "view.hpp"

namespace beatd::client {

/// A client's views, with an identity under which each thread remembers its positions.
struct ClientViews : ViewCell {
  /// It expires with the client, and its address is not used again while a thread refers to it.
  const std::shared_ptr<const void> identity = std::make_shared<char>();
};

/// The position for a picture drawn at any moment.
std::optional<Position> position_shown(const View& view, std::string_view player, ClientTime time);

/// The same for a time that only moves forward. For each client and player, each thread remembers
/// a stretch over which the position is a straight line. Most reads only evaluate it, and the next
/// stretch starts where the last left off, so refinements of the clocks never show as a step.
/// Only a thread's first read of a player allocates. [any thread]
std::optional<Position> position_now(const ClientViews& views, std::string_view player,
                                     ClientTime now);

}  // namespace beatd::client
