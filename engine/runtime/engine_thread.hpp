#pragma once

#include "runtime/engine.hpp"

namespace beatd {

/// Runs an engine in real time.
class EngineThread {
 public:
  using Task = std::function<void(Engine&)>;

  /// While `device_running` says no, no callback takes new plans, so this takes them itself.
  EngineThread(Engine& engine, Renderer& renderer, std::function<bool()> device_running);

  /// [any thread] Tasks run in the order in which they come.
  void post(Task task);

 private:
  void run(const std::stop_token& stop);

  Engine& engine_;
  Renderer& renderer_;
  std::function<bool()> device_running_;

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::vector<Task> inbox_;
  std::jthread thread_;
};

}  // namespace beatd
