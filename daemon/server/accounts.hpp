#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>

#include "server/token_bucket.hpp"

namespace beatd {

/// What each peer of the control socket has used. It has no socket or clock.
class Accounts {
 public:
  struct Account {
    /// Throws Error if the peer has asked for too much.
    void admit(bool is_command, DaemonTime now);
    /// A long or slow answer counts as many.
    void charge_for_reply(std::size_t bytes, Nanoseconds took, DaemonTime now);

    TokenBucket bucket;
    /// Bytes of replies that ZeroMQ still holds. Its thread counts them down.
    std::shared_ptr<std::atomic<std::size_t>> unsent;
  };

  /// It lasts until the next call.
  Account& of(std::string_view peer, DaemonTime now);

 private:
  std::map<std::string, Account, std::less<>> accounts_;
  DaemonTime swept_at_;
};

}  // namespace beatd
