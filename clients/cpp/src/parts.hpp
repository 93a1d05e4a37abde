#pragma once

#include "link.hpp"

namespace beatd {

struct Client::Parts {
  explicit Parts(ClientOptions given, zmq::socket_t to_daemon = {});

  [[nodiscard]] ClientTime now() const {
    return options.clock != nullptr ? options.clock() : ClientTime::clock::now();
  }
  void run_timer(const std::stop_token& stop) const;
  Ticket send(v1::Command command, const When& when);

  zmq::socket_t lifeline;  ///< A daemon that was launched ends when this closes.
  const ClientOptions options;
  const std::shared_ptr<client::Follower> follower;

  std::mutex mutex;
  std::vector<std::string> errors;  ///< For on_error, at the next poll().
  Connection reported = Connection::none;

  std::optional<client::Link> link;
  std::jthread timer;  ///< Started by the first subscription that needs it.
};

}  // namespace beatd
