#pragma once

#include <algorithm>

#include "beatd/time.hpp"

namespace beatd {

/// Limits a rate. What is not used is saved up, for a while.
class TokenBucket {
 public:
  TokenBucket(double each_second, Nanoseconds saved_up) : rate_(each_second), saved_up_(saved_up) {}
  /// So that a peer cannot fill the log.
  static TokenBucket of_warnings() { return {1, std::chrono::seconds{20}}; }

  /// False, and it takes nothing, if all is spent. The last to be let through may overdraw it.
  bool take(double amount, DaemonTime now) {
    if (paid_until_ >= now) {
      return false;
    }
    charge(amount, now);
    return true;
  }
  void charge(double amount, DaemonTime now) {
    paid_until_ = std::max(paid_until_, now - saved_up_) + nanoseconds(amount / rate_);
  }
  [[nodiscard]] bool is_full(DaemonTime now) const { return paid_until_ <= now - saved_up_; }

 private:
  double rate_;
  Nanoseconds saved_up_;
  DaemonTime paid_until_ = DaemonTime::min();
};

}  // namespace beatd
