#pragma once

#include "beatd/v1/control.pb.h"
#include "beatd/wire/plans.hpp"

namespace beatd {

/// A plan as clients get it, with the parts of scores that it names. Making one encodes no part, so
/// it is quick however large they are. It never changes once made.
class EncodedPlan {
 public:
  /// The parts of `earlier`, which may be null, stay a while for clients that are still fetching.
  EncodedPlan(const Plan& source, const EncodedPlan* earlier);

  [[nodiscard]] const v1::Plan& message() const { return message_; }
  /// Empty if it has no such part.
  [[nodiscard]] std::optional<std::string> encode_part(Hash hash) const;

 private:
  struct Part {
    wire::ScorePart value;
    Frame named_at;  ///< By the last plan that did.
  };

  v1::Plan message_;
  std::map<Hash, Part> parts_;
};

/// Answers queries for parts. It keeps the last that it encoded, since a large one takes many
/// pages. One thread at a time.
class PartPager {
 public:
  /// Throws Error if the plan lacks the first part that is asked for.
  v1::ScorePage answer(const v1::ScoreQuery& query, const EncodedPlan& plan);

 private:
  std::optional<Hash> hash_;
  std::string bytes_;
};

}  // namespace beatd
