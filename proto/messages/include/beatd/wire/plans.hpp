#pragma once

#include <functional>
#include <string>

#include "beatd/clock_map.hpp"
#include "beatd/plan.hpp"
#include "beatd/v1/plan.pb.h"

/// Plans, scores and clocks on the wire. The decoders throw Error for what no daemon would send.
namespace beatd::wire {

using ScoreHash = std::uint64_t;

std::string encode_score(const Score& score);
Score decode_score(const std::string& bytes);
/// 64-bit FNV-1a, of an encoded score.
ScoreHash hash_of(std::string_view bytes);

/// Keeps the timing and leaves out the sound.
v1::Plan to_proto(const Plan& plan,
                  const std::function<ScoreHash(const std::shared_ptr<const Score>&)>& hash);
Plan from_proto(const v1::Plan& plan,
                const std::function<std::shared_ptr<const Score>(ScoreHash)>& score);

v1::Clock to_proto(const ClockMap& clock);
ClockMap from_proto(const v1::Clock& clock);

}  // namespace beatd::wire
