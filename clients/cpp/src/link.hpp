#pragma once

#include <thread>

#include "beatd/wire/sockets.hpp"
#include "follower.hpp"
#include "session.hpp"

namespace beatd::client {

/// Shared by all clients and never ended: ending one can block, on a name lookup for example.
zmq::context_t& shared_context();

/// The thread that owns a client's sockets. It feeds the follower and carries commands.
class Link {
 public:
  using Failure = std::function<void(const std::string&)>;
  /// Called once, on the link's thread, with the reply or an error.
  using Answer = std::function<void(const v1::Reply&)>;

  /// Throws Error if the endpoint is malformed. `on_failure` is called on any thread.
  /// When a private daemon has gone, its port may be given to another game's. So with a `lifeline`,
  /// it connects again only when the daemon says there that it is back.
  Link(std::string endpoint, zmq::socket_ref lifeline, Follower& follower, Follower::Clock clock,
       Failure on_failure);
  ~Link();
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  [[nodiscard]] const std::string& endpoint() const { return endpoint_; }
  /// [any thread]
  Ticket send(v1::Command command, std::optional<ClientTime> not_before);
  /// [any thread]
  void ask(v1::Request request, Answer answer, std::optional<ClientTime> not_before = {});
  /// [any thread] Has the daemon work out a feature, or a family, for as long as this link lasts.
  void want(std::string_view feature);
  /// [any thread] A ticket that has already failed.
  Ticket refuse(const std::string& error);

 private:
  struct Outgoing {
    v1::Request request;
    Answer answer;
    std::optional<ClientTime> not_before;
    ClientTime given_at;
  };

  void run(const std::stop_token& stop);
  void turn();
  void open_sockets();
  void start_over(bool connect);
  void read_replies();
  void read_events();
  void send_commands(bool leaving);
  bool transmit(const v1::Request& request);
  CommandResult result_of(const v1::Reply& reply);
  static void fail(const Outgoing& outgoing, const std::string& error);

  const std::string endpoint_;
  zmq::socket_ref lifeline_;
  Follower& follower_;
  Follower::Clock clock_;
  Failure on_failure_;
  wire::Doorbell doorbell_;
  zmq::socket_t control_;
  zmq::socket_t monitor_;
  zmq::socket_t events_;
  bool connected_ = false;
  bool events_connected_ = false;
  std::size_t wants_told_ = 0;
  Session session_;
  std::uint64_t next_tag_ = Session::kFirstFreeTag;
  std::map<std::uint64_t, Outgoing> unanswered_;
  std::deque<Outgoing> unsent_;

  std::mutex mutex_;
  std::deque<Outgoing> inbox_;
  std::vector<std::string> wanted_;
  std::jthread thread_;
};

}  // namespace beatd::client
