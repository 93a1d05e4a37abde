#pragma once

#include <string>

#include "beatd/platform.hpp"
#include "beatd/wire/sockets.hpp"

namespace beatd::wire {

/// An XPUB or ROUTER socket that is bound to endpoints of ours, with limits on what a peer can
/// make it hold.
class Listener {
 public:
  /// Throws Error, naming the endpoint and the `option` that changes it. With `monitor`, it reports
  /// each connection that it accepts at that inproc:// endpoint.
  Listener(zmq::context_t& context, zmq::socket_type type, const std::string& endpoint,
           std::string_view option, const char* monitor = nullptr);

  /// Listens with CURVE too. Unless the context has a ZAP handler, any key is let in.
  void listen_with_key(const std::string& secret_key, const std::string& endpoint,
                       std::string_view option);

  zmq::socket_ref socket() { return socket_; }
  /// With the port filled in, if it was left to the system.
  [[nodiscard]] const std::string& endpoint() const { return endpoint_; }
  [[nodiscard]] const std::string& keyed_endpoint() const { return keyed_endpoint_; }

 private:
  std::string bind(const std::string& endpoint, std::string_view option);

  platform::File ipc_lock_;
  zmq::socket_t socket_;
  std::string endpoint_;
  std::string keyed_endpoint_;
};

}  // namespace beatd::wire
