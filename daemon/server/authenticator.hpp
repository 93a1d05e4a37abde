#pragma once

#include <set>
#include <thread>

#include "beatd/wire/sockets.hpp"
#include "server/local_users.hpp"

namespace beatd {

/// Who sent a message.
struct Peer {
  enum class Rank { guest, key_holder, local };

  Rank rank = Rank::guest;
  std::string_view address;  ///< Of another machine. It lasts as long as the message.
  LocalUsers::User user{};   ///< Of this machine.
};

/// ZeroMQ's authentication handler for one context. It turns away keys that are not allowed, and
/// gives each connection its rank. Make it before any socket is bound.
class Authenticator {
 public:
  Authenticator(zmq::context_t& context, std::set<std::string> allowed_keys);
  ~Authenticator();
  Authenticator(const Authenticator&) = delete;
  Authenticator& operator=(const Authenticator&) = delete;

  /// Where a socket's monitor must report the connections that it accepts, if peer_of() is used.
  static constexpr const char* kAccepted = "inproc://accepted";
  /// [any thread]
  [[nodiscard]] Peer peer_of(const zmq::message_t& message) const;

 private:
  void note_connections();
  void run(const std::stop_token& stop);

  std::set<std::string> allowed_keys_;
  zmq::socket_t socket_;
  zmq::socket_t accepted_;
  LocalUsers users_;
  wire::Doorbell doorbell_;
  std::jthread thread_;
};

}  // namespace beatd
