#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "beatd/platform.hpp"

namespace beatd {

/// Which connections belong to other users of this machine. ZeroMQ tells only a message's file
/// descriptor, which a later connection may have by the time that the message is read. So the
/// connections are numbered, and each message carries how many there were at its handshake.
/// [any thread]
class LocalUsers {
 public:
  using User = std::optional<platform::UserId>;  ///< Empty for the daemon's own.

  void add_connection(int descriptor, User user);
  [[nodiscard]] std::uint64_t connections() const;
  [[nodiscard]] User user_of(int descriptor, std::uint64_t connections_then) const;

 private:
  mutable std::mutex mutex_;
  std::uint64_t connections_ = 0;
  /// For each descriptor, the connections at which its user changed, the latest first.
  std::map<int, std::deque<std::pair<std::uint64_t, User>>> changes_;
};

}  // namespace beatd
