#pragma once

#include "beatd/v1/saved.pb.h"
#include "conductor/conductor.hpp"

/// What the conductor needs in order to go on in another process.
namespace beatd {

/// Adds its players as they are at now(), and the commands that have not landed.
void save(const Conductor& conductor, v1::SavedShow& show);

/// The show may have been edited since. What it no longer has is left out where it can be, and
/// cues or a grid that its files have changed win over what commands had made. Throws Error.
Bookmark bookmark_of(const v1::SavedPlayer& stored, std::shared_ptr<const Show> show,
                     std::vector<std::string>& warnings);

}  // namespace beatd
