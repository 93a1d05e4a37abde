#include "runtime/engine_thread.hpp"

namespace beatd {
namespace {

/// The callback cannot signal, so its answer is polled for.
constexpr std::chrono::milliseconds kBusyPoll{1};
constexpr std::chrono::milliseconds kIdlePoll{100};

}  // namespace

EngineThread::EngineThread(Engine& engine, Renderer& renderer, std::function<bool()> device_running)
    : engine_(engine),
      renderer_(renderer),
      device_running_(std::move(device_running)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void EngineThread::post(Task task) {
  {
    const std::scoped_lock lock(mutex_);
    inbox_.push_back(std::move(task));
  }
  posted_.notify_one();
}

void EngineThread::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    engine_.collect();
    engine_.propose();
    if (!device_running_()) {
      renderer_.stand_in();
    }
    std::unique_lock lock(mutex_);
    posted_.wait_for(lock, stop, engine_.busy() ? kBusyPoll : kIdlePoll,
                     [&] { return !inbox_.empty(); });
    const auto arrived = std::exchange(inbox_, {});
    lock.unlock();
    for (const Task& task : arrived) {
      task(engine_);
    }
  }
}

}  // namespace beatd
