#pragma once

#include "link.hpp"

namespace beatd {
namespace client {

/// Runs a client's callbacks. A callback may destroy the client, so a thread that runs them holds
/// a share of this, and uses nothing else of the client.
class CallbackRunner {
 public:
  CallbackRunner(ClientOptions options, std::shared_ptr<Follower> follower)
      : options_(std::move(options)), follower_(std::move(follower)) {}

  /// [any thread] As Client::poll().
  void poll();
  /// [timer thread] Returns after stop().
  void run_timer();
  /// [any thread] Keeps an error for on_error, at the next poll().
  void note_error(const std::string& error);
  /// [any thread] No more callbacks start. Returns false if it could not wait for run_timer(),
  /// because that is running the caller or waiting for it.
  bool stop();

 private:
  /// An exception from the callback goes into `first`, if that is given and still empty.
  /// Otherwise it is reported.
  void call(const std::function<void()>& callback, std::exception_ptr* first = nullptr);
  void report(const std::exception_ptr& exception);

  const ClientOptions options_;
  const std::shared_ptr<Follower> follower_;
  std::stop_source stop_;
  Gate timer_gate_;

  std::mutex mutex_;
  std::vector<std::string> errors_;
  Connection reported_ = Connection::none;
};

}  // namespace client

struct Client::Parts {
  explicit Parts(ClientOptions options, std::unique_ptr<client::Lifeline> lifeline = {});
  ~Parts() { stop_callbacks(); }
  Parts(const Parts&) = delete;
  Parts& operator=(const Parts&) = delete;

  void stop_callbacks();
  Ticket send(v1::Command command, const When& when);

  ClientTime (*const now)();
  const std::shared_ptr<client::Follower> follower;
  std::shared_ptr<client::CallbackRunner> callbacks;
  std::optional<client::Link> link;

  std::mutex timer_mutex;
  std::thread timer;  ///< Started by the first subscription that needs it.
};

}  // namespace beatd
