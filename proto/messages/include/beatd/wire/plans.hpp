#pragma once

#include <functional>
#include <string>

#include "beatd/clock_map.hpp"
#include "beatd/plan.hpp"
#include "beatd/v1/plan.pb.h"

/// Plans, scores and clocks on the wire. The decoders throw Error for what no daemon would send.
namespace beatd::wire {

std::string encode_score(const Score& score);
Score decode_score(const std::string& bytes);

/// What a plan names by a hash: the grid of a score, the index of a list of cues, or one feature.
using ScorePart = std::variant<std::shared_ptr<const Score>, CueList, Features>;
std::string encode_part(const ScorePart& part);

/// Keeps the timing and leaves out the sound. `named` is told of each part that it names.
v1::Plan to_proto(const Plan& plan, const std::function<void(Hash, ScorePart)>& named);

/// Where a plan that is being read gets its scores and its spliced cues.
struct PlanParts {
  std::function<std::shared_ptr<const Score>(const v1::Plan::Segment&)> score;
  std::function<CueList(Hash)> cues;
};
Plan from_proto(const v1::Plan& plan, const PlanParts& parts);

v1::Clock to_proto(const ClockMap& clock);
ClockMap from_proto(const v1::Clock& clock);

}  // namespace beatd::wire
