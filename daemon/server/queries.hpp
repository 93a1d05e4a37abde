#pragma once

#include "beatd/dispatcher.hpp"
#include "beatd/v1/control.pb.h"

/// Answers that are a pure function of the timeline. They throw Error.
namespace beatd {

v1::PositionReply answer(const v1::PositionQuery& query, const Timeline& timeline, DaemonTime now);

}  // namespace beatd
