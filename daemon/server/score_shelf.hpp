#pragma once

#include <map>

#include "beatd/wire/plans.hpp"

namespace beatd {

/// A plan as clients get it, with the encoded scores that it names. It never changes once made.
struct ScoreShelf {
  struct Entry {
    wire::ScoreHash hash = 0;
    std::shared_ptr<const std::string> bytes;
  };

  /// Encodes only the scores that `earlier`, which may be null, does not hold.
  ScoreShelf(const Plan& source, const ScoreShelf* earlier);

  /// Throws Error if the plan names no such score.
  [[nodiscard]] const std::string& bytes_of(wire::ScoreHash hash) const;

  std::map<std::shared_ptr<const Score>, Entry> scores;
  v1::Plan plan;
};

}  // namespace beatd
