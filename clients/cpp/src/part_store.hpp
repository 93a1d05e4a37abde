#pragma once

#include <map>

#include "beatd/v1/control.pb.h"
#include "beatd/wire/plans.hpp"

namespace beatd::client {

/// The parts of scores that have been fetched, by their hashes. One thread at a time.
class PartStore {
 public:
  /// For the parts that a plan cannot be followed without or, with `features`, for its features.
  /// Empty if none is missing.
  [[nodiscard]] std::optional<v1::ScoreQuery> query_for(const v1::Plan& plan, bool features) const;
  /// Returns whether it finished some part.
  bool take(const v1::ScorePage& page);
  /// With those of its features that are here. Parts that it does not name are then dropped.
  /// Throws Error if a part makes no sense.
  Plan assemble(const v1::Plan& plan);

 private:
  std::map<Hash, std::string> unfinished_;
  std::map<Hash, std::string> bytes_;  ///< Indexes of cues, and parts that are not decoded yet.
  std::map<Hash, Score> decoded_;      ///< Grids, blocks of cues and features.
  /// By the hashes of their parts, so that a score which has not changed stays the same object.
  std::map<Hash, std::shared_ptr<const Score>> scores_;
};

}  // namespace beatd::client
