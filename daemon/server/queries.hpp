#pragma once

#include "beatd/v1/control.pb.h"
#include "server/live_state.hpp"
#include "server/waveforms.hpp"

/// Answers to every request but a command. They throw Error.
namespace beatd {

v1::Reply answer_query(const v1::Request& request, LiveState& state, Waveforms& waveforms);

// These are pure functions of the timeline.

v1::Overview answer(const v1::OverviewQuery& query, const Timeline& timeline,
                    const Repertoires& repertoires, Waveforms& waveforms, DaemonTime now);
v1::PositionReply answer(const v1::PositionQuery& query, const Timeline& timeline, DaemonTime now);
v1::Judgement answer(const v1::JudgeQuery& query, const Timeline& timeline, DaemonTime now);
v1::Catalogue catalogue_of(const std::string& player, const Repertoires& repertoires);
v1::ScorePage answer(const v1::ScoreQuery& query, const ScoreShelf& shelf);

}  // namespace beatd
