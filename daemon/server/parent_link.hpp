#pragma once

#include "beatd/wire/sockets.hpp"

namespace beatd {

/// The connection to the game that launched this daemon. The system closes it when the game ends,
/// however that happens.
class ParentLink {
 public:
  /// Throws Error if the endpoint is malformed.
  explicit ParentLink(const std::string& endpoint);
  ~ParentLink();
  ParentLink(const ParentLink&) = delete;
  ParentLink& operator=(const ParentLink&) = delete;

  void tell_ready(const std::string& control_endpoint) { tell("ready", control_endpoint); }
  void tell_failure(const std::string& cause) { tell("failed", cause); }
  bool is_cut();

 private:
  void tell(std::string_view outcome, std::string_view text);

  zmq::context_t context_;
  zmq::socket_t socket_;
  zmq::socket_t monitor_;
};

}  // namespace beatd
