#pragma once

#include "beatd/wire/listener.hpp"
#include "server/accounts.hpp"
#include "server/authenticator.hpp"
#include "server/commander.hpp"
#include "server/queries.hpp"

namespace beatd {

/// The thread that owns the control socket. It answers queries itself and hands commands on, so
/// a slow command never holds up a position.
class Control {
 public:
  Control(zmq::context_t& context, wire::Listener& requests, const Authenticator& authenticator,
          LiveState& state, Commander& commander, Folders media);
  ~Control();
  Control(const Control&) = delete;
  Control& operator=(const Control&) = delete;

 private:
  /// The frames that lead back to the peer.
  using Envelope = std::vector<std::string>;
  /// Shared with the answers of commands, which may come after we have gone.
  struct Outbox {
    explicit Outbox(zmq::context_t& context) : doorbell(context) {}

    wire::Doorbell doorbell;
    std::mutex mutex;
    std::vector<std::pair<Envelope, std::string>> replies;
  };

  void run(const std::stop_token& stop);
  void handle(const std::vector<zmq::message_t>& message);
  /// Throws Error if the peer may not command.
  void hand_on(const v1::Request& request, const Peer& peer, const Envelope& envelope);
  void flush_outbox();
  void send(const Envelope& envelope, zmq::message_t reply);

  wire::Listener& requests_;
  const Authenticator& authenticator_;
  LiveState& state_;
  Commander& commander_;
  Folders media_;
  Accounts accounts_;
  QueryCaches caches_;
  std::shared_ptr<Outbox> outbox_;
  std::jthread thread_;
};

}  // namespace beatd
