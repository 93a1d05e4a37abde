#pragma once

#include "beatd/v1/control.pb.h"
#include "runtime/engine_thread.hpp"
#include "server/live_state.hpp"

namespace beatd {

/// Joins an engine to the daemon. It carries out the daemon's own commands, hands the others to the
/// engine thread, and words the replies. [any thread]
class Commander {
 public:
  /// Called once, on the engine's or the output's thread, with a receipt or an error.
  using Answer = std::function<void(v1::Reply)>;

  /// `on_change` is called when the plan, the latency or a silence has changed.
  Commander(Renderer& renderer, LiveState& state, Output& output, Nanoseconds declick,
            std::function<void()> on_change);

  void post(v1::Command command, CommandContext context, Answer answer);
  /// [the publisher]
  void want_features(std::set<std::string> names) { engine_.want_features(std::move(names)); }
  /// The watcher, if any, sees each accepted command before its answer, on the engine thread.
  void watch_accepted(std::function<void(const v1::Command&)> watcher);
  [[nodiscard]] bool quit_requested() const { return quit_requested_; }
  [[nodiscard]] bool clicks() const { return clicks_; }

 private:
  void run_daemon_command(const v1::Command& command, const Answer& answer);
  [[nodiscard]] v1::Reply reply_to(const Outcome& outcome) const;

  LiveState& state_;
  Output& output_;
  std::function<void()> on_change_;
  std::function<void(const v1::Command&)> on_accepted_;
  std::atomic<bool> quit_requested_{false};
  std::atomic<bool> clicks_{false};
  Engine engine_;
  EngineThread thread_;
};

}  // namespace beatd
