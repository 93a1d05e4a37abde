#pragma once

#include <functional>
#include <map>

#include "beatd/time.hpp"

namespace beatd::bridge {

using Task = std::function<void()>;

/// What one output has yet to do, in order of time. It reads no clock.
class Agenda {
 public:
  enum class Timing { precise, rough };

  void add(ClientTime due, Task task, Timing timing = Timing::precise) {
    entries_.emplace(due, Entry{std::move(task), timing});
  }

  [[nodiscard]] ClientTime next_due() const {
    return entries_.empty() ? ClientTime::max() : entries_.begin()->first;
  }
  [[nodiscard]] bool next_is_precise() const {
    return !entries_.empty() && entries_.begin()->second.timing == Timing::precise;
  }

  void run_due(ClientTime now) {
    while (next_due() <= now) {
      const auto entry = entries_.extract(entries_.begin());
      due_ = entry.key();
      entry.mapped().task();
    }
  }
  /// When the task that is running, or ran last, was due.
  [[nodiscard]] ClientTime due() const { return due_; }

 private:
  struct Entry {
    Task task;
    Timing timing;
  };
  std::multimap<ClientTime, Entry> entries_;
  ClientTime due_;
};

}  // namespace beatd::bridge
