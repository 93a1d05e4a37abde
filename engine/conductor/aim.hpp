#pragma once

#include "conductor/performance.hpp"

namespace beatd {

/// Settles what a new order waits for, by the rules of its players' shows: the boundary of a state
/// or a stinger, notice, and room for a lead-in. A change of state drops the earlier ones that it
/// replaces. `plan` is the future without the order. Throws Error.
void aim(Order& order, OrderId id, Performance& performance, const Plan& plan);

}  // namespace beatd
