#pragma once

#include <string>
#include <vector>

#include "beatd/v1/saved.pb.h"

/// Starting the daemon again in place, for a device that only a fresh process can play on.
namespace beatd::cli {

/// The first argument of such a restart, before the file of the handover.
constexpr std::string_view kHandoverOption = "--handover";

/// Reads the file and deletes it. Throws Error.
v1::Handover take_handover(const std::string& file);
/// Replaces this process by one with the same arguments. Throws Error if it cannot.
[[noreturn]] void restart_with(const v1::Handover& handover, std::vector<std::string> arguments);

}  // namespace beatd::cli
