#pragma once

#include <set>

#include "runtime/block_cache.hpp"

namespace beatd {

/// Why each player that should be heard is not, by the player's name.
using SilenceCauses = std::map<std::string, std::string>;

/// The sound that a plan asks for at one moment and that is not in memory.
struct Silences {
  SilenceCauses causes{};
  std::set<const Recording*> recordings{};

  static Silences find(const Plan& plan, const BlockCache& blocks, Frame frame);
};

}  // namespace beatd
