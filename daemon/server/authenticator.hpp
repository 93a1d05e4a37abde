#pragma once

#include <set>
#include <thread>

#include "beatd/wire/sockets.hpp"

namespace beatd {

/// Who sent a message.
struct Peer {
  enum class Rank { guest, key_holder, local };

  Rank rank = Rank::guest;
  std::string_view address;  ///< Of another machine. It lasts as long as the message.

  /// Only for a socket whose context has a Authenticator: otherwise a peer could name its own rank.
  static Peer of(const zmq::message_t& message);
};

/// ZeroMQ's authentication handler for one context. It turns away keys that are not allowed, and
/// gives each connection its rank. Make it before any socket is bound.
class Authenticator {
 public:
  Authenticator(zmq::context_t& context, std::set<std::string> allowed_keys);
  ~Authenticator();
  Authenticator(const Authenticator&) = delete;
  Authenticator& operator=(const Authenticator&) = delete;

 private:
  void run(const std::stop_token& stop);

  std::set<std::string> allowed_keys_;
  zmq::socket_t socket_;
  wire::Doorbell doorbell_;
  std::jthread thread_;
};

}  // namespace beatd
