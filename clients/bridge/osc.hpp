#pragma once

#include "bridge/cueing.hpp"
#include "bridge/rig.hpp"

namespace beatd::bridge {

struct OscMessage {
  std::string address;
  std::vector<Value> arguments;

  bool operator==(const OscMessage&) const = default;
};

using OscSender = std::function<void(const OscMessage&)>;

/// Over UDP, with no bundle or time tag, since many receivers mishandle those.
OscSender osc_socket(const HostPort& to);

std::unique_ptr<Output> osc_output(const OscSettings& settings, Cueing& cueing,
                                   const OscSender& send);

}  // namespace beatd::bridge
