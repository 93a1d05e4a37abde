#pragma once

#include "bridge/cueing.hpp"
#include "bridge/rig.hpp"

namespace beatd::bridge {

using Os2lSender = std::function<void(const std::string& json)>;

/// Over TCP. It reconnects by itself, and drops what it is given meanwhile. Throws Error.
Os2lSender os2l_socket(const HostPort& to);

std::unique_ptr<Output> os2l_output(const Os2lSettings& settings, Cueing& cueing, Os2lSender send);

}  // namespace beatd::bridge
