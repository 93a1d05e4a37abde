#pragma once

#include <atomic>
#include <condition_variable>
#include <future>
#include <thread>

#include "beatd/v1/control.pb.h"
#include "runtime/engine.hpp"
#include "runtime/orders.hpp"
#include "server/live_state.hpp"

namespace beatd {

/// The engine thread: carries out commands in the order in which they come.
class Commander {
 public:
  /// Called once, on any thread, with a receipt or an error.
  using Answer = std::function<void(v1::Reply)>;

  /// `on_change` is called when the plan or the latency has changed.
  Commander(Renderer& renderer, LiveState& state, SampleRate rate, Nanoseconds declick,
            std::function<void()> on_change);

  /// [any thread]
  void post(v1::Command command, CommandContext terms, Answer answer);
  /// [any thread]
  void want_features(std::set<std::string> names) { engine_.want_features(std::move(names)); }
  /// [any thread]
  [[nodiscard]] bool quit_requested() const { return quit_requested_; }
  /// [any thread]
  [[nodiscard]] bool clicks() const { return clicks_; }

 private:
  struct Posted {
    v1::Command command;
    CommandContext terms;
    Answer answer;
    /// Files are opened on a thread of their own, so that the music is kept supplied.
    std::future<Prepared> opening{};
  };

  void run(const std::stop_token& stop);
  /// False if it waits for its files.
  bool start(Posted& posted);
  void run_daemon_command(const v1::Command& command);
  v1::Reply reply_to(const Outcome& outcome, const std::vector<std::string>& warnings);

  Renderer& renderer_;
  LiveState& state_;
  std::function<void()> on_change_;
  Engine engine_;
  std::deque<Posted> in_order_;
  std::atomic<bool> quit_requested_{false};
  std::atomic<bool> clicks_{false};

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<Posted> inbox_;
  std::jthread thread_;
};

}  // namespace beatd
