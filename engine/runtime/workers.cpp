#include "runtime/workers.hpp"

namespace beatd {

void Workers::run(std::function<void()> task) {
  if (at_once_) {
    task();
    return;
  }
  std::unique_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  if (tasks_.size() > idle_) {
    ++idle_;
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
  lock.unlock();
  posted_.notify_one();
}

void Workers::wait(Nanoseconds limit, const std::function<bool()>& done) {
  std::unique_lock lock(mutex_);
  ended_.wait_for(lock, limit, done);
}

void Workers::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, [&] { return !tasks_.empty(); })) {
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    --idle_;
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
    ++idle_;
    ended_.notify_all();
  }
}

}  // namespace beatd
