#pragma once

#include "server/commander.hpp"
#include "server/listener.hpp"
#include "server/waveforms.hpp"

namespace beatd {

/// The thread that owns the control socket. It answers queries itself and hands commands on, so
/// a slow command never holds up a position.
class Control {
 public:
  Control(zmq::context_t& context, Listener& requests, LiveState& state, Commander& commander);
  ~Control();
  Control(const Control&) = delete;
  Control& operator=(const Control&) = delete;

 private:
  /// The frames that lead back to the peer, and then the reply.
  using Frames = std::vector<std::string>;
  /// Shared with the answers of commands, which may come after we have gone.
  struct Outbox {
    explicit Outbox(zmq::context_t& context) : doorbell(context) {}

    wire::Doorbell doorbell;
    std::mutex mutex;
    std::vector<Frames> replies;
  };

  void run(const std::stop_token& stop);
  void handle(const std::vector<zmq::message_t>& message);
  v1::Reply answer_query(const v1::Request& request);
  void flush_outbox();
  void send(const Frames& frames);

  Listener& requests_;
  LiveState& state_;
  Commander& commander_;
  Waveforms waveforms_;
  std::shared_ptr<Outbox> outbox_;
  std::jthread thread_;
};

}  // namespace beatd
