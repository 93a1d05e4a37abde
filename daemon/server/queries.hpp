#pragma once

#include "beatd/dispatcher.hpp"
#include "beatd/v1/control.pb.h"
#include "conductor/conductor.hpp"
#include "server/score_shelf.hpp"
#include "server/waveforms.hpp"

/// Answers that are a pure function of the timeline. They throw Error.
namespace beatd {

v1::Overview answer(const v1::OverviewQuery& query, const Timeline& timeline,
                    const Repertoires& repertoires, Waveforms& waveforms, DaemonTime now);
v1::PositionReply answer(const v1::PositionQuery& query, const Timeline& timeline, DaemonTime now);
v1::Judgement answer(const v1::JudgeQuery& query, const Timeline& timeline, DaemonTime now);
v1::Catalogue catalogue_of(const std::string& player, const Repertoires& repertoires);
v1::ScorePage answer(const v1::ScoreQuery& query, const ScoreShelf& shelf);

}  // namespace beatd
