#pragma once

#include "beatd/v1/control.pb.h"
#include "server/live_state.hpp"
#include "server/waveforms.hpp"

/// Answers to every request but a command. They throw Error.
namespace beatd {

/// What the control thread keeps from one query to the next.
struct QueryCaches {
  Waveforms waveforms;
  PartPager parts;
};

v1::Reply answer_query(const v1::Request& request, const LiveState& state, QueryCaches& caches);

// These are pure functions of their arguments.
v1::PositionReply answer(const v1::PositionQuery& query, const Timeline& timeline, DaemonTime now);
v1::Judgement answer(const v1::JudgeQuery& query, const Timeline& timeline, DaemonTime now);
v1::Catalogue catalogue_of(const PlayerModel& player);
/// Of one player, or of all if the name is empty.
v1::Pending pending_of(const std::string& player, const Conductor& conductor,
                       const ClockMap& clock);

}  // namespace beatd
