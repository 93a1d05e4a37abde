#pragma once

#include <optional>

#include "beatd/wire/sockets.hpp"

namespace beatd::client {

/// Shared by all clients and never ended: ending one can block, on a name lookup for example.
zmq::context_t& shared_context();

/// Tells what happens to the connections of a socket, which must outlive it.
class SocketMonitor {
 public:
  /// `events` is a sum of ZMQ_EVENT_ flags.
  SocketMonitor(zmq::socket_ref watched, int events);
  ~SocketMonitor();
  SocketMonitor(const SocketMonitor&) = delete;
  SocketMonitor& operator=(const SocketMonitor&) = delete;

  zmq::socket_ref socket() { return notes_; }
  /// Empty if nothing more has happened.
  std::optional<std::uint16_t> next_event();

 private:
  zmq::socket_ref watched_;
  zmq::socket_t notes_;
};

}  // namespace beatd::client
