#pragma once

#include "view.hpp"

namespace beatd::client {

/// The position for a picture drawn at any moment.
std::optional<Position> position_shown(const View& view, std::string_view player, ClientTime time);

/// The same for a time that only moves forward. Each thread remembers a stretch over which the
/// position is a straight line. Most reads only evaluate it, and the next stretch starts where
/// the last left off, so refinements of the clocks never show as a step. [any thread]
std::optional<Position> position_now(const ViewCell& views, std::string_view player,
                                     ClientTime now);

}  // namespace beatd::client
