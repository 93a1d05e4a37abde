#pragma once

#include "socket_monitor.hpp"

namespace beatd::client {

/// The game's end of the connection that a launched daemon holds for as long as it lives. The
/// daemon ends when this closes. When it has gone, its port may be given to another game's daemon,
/// so this also decides which run to follow. One thread at a time.
class Lifeline {
 public:
  Lifeline();

  zmq::socket_ref socket() { return socket_; }
  /// Reads what has happened. Returns true if the daemon has begun a new run, as it does to reopen
  /// a lost device.
  bool update();
  /// Whether the daemon may still be at its port.
  [[nodiscard]] bool daemon_expected() const { return connections_ > 0 && !port_taken_; }
  /// Whether the run that answered at the port before the last update() is the daemon's own. The
  /// first to answer while the daemon lives is.
  bool accept_run(const std::string& run_id);

 private:
  zmq::socket_t socket_;
  SocketMonitor monitor_;
  int connections_ = 0;  ///< A count, since a new run can connect before the old one's end is seen.
  std::string run_id_;
  bool port_taken_ = false;
};

}  // namespace beatd::client
