#pragma once

#include <atomic>
#include <memory>
#include <vector>

namespace beatd {

/// Passes the newest version of a value from one writer to readers that never lock or wait.
template <class Value>
class Latest {
 public:
  explicit Latest(Value value = {}) { publish(std::move(value)); }

  /// [any thread] Keeps alive the version that was the newest when it was made.
  class Reader {
   public:
    explicit Reader(const Latest& latest) : latest_(latest) {
      ++latest_.readers_;
      value_ = latest_.current_;
    }
    ~Reader() { --latest_.readers_; }
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;

    const Value& operator*() const { return *value_; }
    const Value* operator->() const { return value_; }

   private:
    const Latest& latest_;
    const Value* value_;
  };

  /// [any thread]
  [[nodiscard]] Value copy() const { return *Reader(*this); }

  /// [one thread at a time] Old versions are freed here, once no reader is at work.
  void publish(Value value) {
    versions_.push_back(std::make_unique<const Value>(std::move(value)));
    current_ = versions_.back().get();
    if (readers_ == 0) {
      versions_.erase(versions_.begin(), versions_.end() - 1);
    }
  }

  /// [the writer]
  [[nodiscard]] const Value& latest() const { return *versions_.back(); }

 private:
  std::vector<std::unique_ptr<const Value>> versions_;
  std::atomic<const Value*> current_{nullptr};
  mutable std::atomic<int> readers_{0};
};

}  // namespace beatd
