#pragma once

#include "conductor/deck.hpp"

/// What a show's rules make of an order that names a state or a stinger.
namespace beatd {

/// The first frame on which a transition may land if it is to cancel no cue that `future` has
/// within `notice` of `now`.
Frame end_of_notice(const Player& future, Frame now, Nanoseconds notice);

/// Among the segments of the deck's show, at its present speed.
FrameCount longest_pre_entry(const Deck& deck, Frame now);

/// Gives the order the rule's boundary, and room for the pre-entry and its notice.
void aim_transition(Order& order, const Step& step, const Deck& deck, Frame now);

/// Gives the order the stinger's boundary, and room for its lead-in.
void aim_stinger(Order& order, Step& step, const Deck& deck, Frame now);

}  // namespace beatd
