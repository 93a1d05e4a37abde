#pragma once

#include <string>

#include "beatd/v1/control.pb.h"

/// Messages as lines for a person to read.
namespace beatd::wire {

/// `playing  intro  0:12.345  bar 7 beat 2  140 BPM 4/4`
std::string describe(const v1::Position& position);
std::string describe(const v1::Event& event);
/// A short summary, as in `state combat` or `seek bar 9 beat 1`. It names no folders.
std::string describe(const v1::Command& command);
/// Several lines.
std::string describe(const v1::Status& status);
std::string describe(const v1::Catalogue& catalogue);
std::string describe(const v1::Pending& pending, std::int64_t now_ns);
/// A lamp for each beat of the bar, with the current one lit.
std::string beat_lamps(const v1::Position& position);

}  // namespace beatd::wire
