#pragma once

#include "beatd/v1/control.pb.h"
#include "runtime/engine_thread.hpp"
#include "server/live_state.hpp"

namespace beatd {

/// Joins an engine to the daemon. It carries out the daemon's own commands, hands the others to the
/// engine thread, and words the replies. [any thread]
class Commander {
 public:
  /// Called once, on the engine thread, with a receipt or an error.
  using Answer = std::function<void(v1::Reply)>;

  /// `on_change` is called when the plan or the latency has changed.
  Commander(Renderer& renderer, LiveState& state, SampleRate rate, Nanoseconds declick,
            std::function<void()> on_change);

  void post(v1::Command command, CommandContext context, Answer answer);
  /// [the publisher]
  void want_features(std::set<std::string> names) { engine_.want_features(std::move(names)); }
  [[nodiscard]] bool quit_requested() const { return quit_requested_; }
  [[nodiscard]] bool clicks() const { return clicks_; }

 private:
  Outcome run_daemon_command(const v1::Command& command);
  [[nodiscard]] v1::Reply reply_to(const Outcome& outcome) const;

  LiveState& state_;
  std::function<void()> on_change_;
  std::atomic<bool> quit_requested_{false};
  std::atomic<bool> clicks_{false};
  Engine engine_;
  EngineThread thread_;
};

}  // namespace beatd
