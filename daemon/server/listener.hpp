#pragma once

#include <string>

#include "beatd/platform.hpp"
#include "beatd/wire/sockets.hpp"

namespace beatd {

/// A socket that is bound to an endpoint of ours.
class Listener {
 public:
  /// Throws Error, naming the endpoint and the `option` that changes it.
  Listener(zmq::context_t& context, zmq::socket_type type, const std::string& endpoint,
           std::string_view option);

  zmq::socket_ref socket() { return socket_; }
  /// With the port filled in, if it was left to the system.
  [[nodiscard]] const std::string& endpoint() const { return endpoint_; }

 private:
  platform::File ipc_lock_;
  zmq::socket_t socket_;
  std::string endpoint_;
};

}  // namespace beatd
