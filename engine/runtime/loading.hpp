#pragma once

#include "conductor/roster.hpp"
#include "import/song.hpp"
#include "runtime/orders.hpp"

namespace beatd {

/// Whether it is a load or a reload that does not have its show yet.
bool needs_files(const Order& order);

/// Gives an order the shows that it loads, and returns their warnings. A reload gets a step for
/// each of `players` that shares the show, and numbers its new cues from `first_cue_id`.
/// It can take long. Throws Error. [any thread]
std::vector<std::string> read_files(Order& order, const Roster& players, std::int64_t first_cue_id,
                                    const ImportContext& import);

}  // namespace beatd
