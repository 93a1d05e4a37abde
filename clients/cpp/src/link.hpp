#pragma once

#include <thread>

#include "follower.hpp"
#include "lifeline.hpp"
#include "session.hpp"

namespace beatd::client {

/// The thread that owns a client's sockets. It feeds the follower and carries commands.
class Link {
 public:
  using Failure = std::function<void(const std::string&)>;
  /// Called once, on the link's thread, with the reply or an error.
  using Answer = std::function<void(const v1::Reply&)>;

  /// Throws Error if the endpoint is malformed. `on_failure` is called on any thread.
  /// With a `lifeline`, it follows and commands only the daemon at the other end of that.
  Link(std::string endpoint, std::unique_ptr<Lifeline> lifeline, Follower& follower,
       Follower::Clock clock, Failure on_failure);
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

  /// Each attempt to reach a daemon has its own, so that nothing queued for one reaches the next.
  struct Sockets {
    Sockets();

    zmq::socket_t control;
    SocketMonitor monitor;
    zmq::socket_t events;
    bool connected = false;
    bool events_connected = false;
    bool may_command = false;  ///< False until a launched daemon is known to be the right one.
    std::size_t wants_told = 0;
  };

  void run(const std::stop_token& stop);
  void turn();
  [[nodiscard]] bool may_connect() const;
  void connect();
  void disconnect();
  void receive();
  void check_daemon();
  void follow();
  void read_replies();
  void read_events();
  void send_commands(bool leaving);
  bool transmit(const v1::Request& request);
  CommandResult result_of(const v1::Reply& reply);
  static void fail(const Outgoing& outgoing, const std::string& error);

  const std::string endpoint_;
  const std::unique_ptr<Lifeline> lifeline_;
  Follower& follower_;
  Follower::Clock clock_;
  Failure on_failure_;
  wire::Doorbell doorbell_;
  std::unique_ptr<Sockets> sockets_;  ///< Null between attempts.
  std::chrono::milliseconds retry_pause_{};
  ClientTime retry_at_;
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
