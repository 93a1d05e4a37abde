#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "beatd/time.hpp"

namespace beatd {

/// Threads for work that may wait for a disk or take long. A task never waits for another: if all
/// threads are busy, it gets a new one. [the engine thread]
class Workers {
 public:
  /// With `at_once` there are no threads, and each task is done when run() returns.
  explicit Workers(bool at_once) : at_once_(at_once) {}

  /// The task is destroyed on its thread too, with all that it holds. It must not throw.
  void run(std::function<void()> task);
  /// Waits until `done` holds after some task has ended, but no longer than `limit`.
  void wait(Nanoseconds limit, const std::function<bool()>& done);

 private:
  void work(const std::stop_token& stop);

  bool at_once_;
  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::condition_variable ended_;
  std::deque<std::function<void()>> tasks_;
  std::size_t idle_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace beatd
