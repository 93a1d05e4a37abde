#pragma once

#include "conductor/deck.hpp"

namespace beatd {

/// The first frame in [first, limit] on which a deck, left alone, reaches a boundary. It is
/// rounded down, so that the boundary's own events fall after whatever lands there.
/// The end of a segment counts as a point of every grid.
std::optional<Frame> next_boundary(Deck deck, const Selector& boundary, Frame first, Frame limit);

}  // namespace beatd
