#include "server/local_users.hpp"

namespace beatd {

void LocalUsers::add_connection(int descriptor, User user) {
  constexpr std::size_t kChangesKept = 64;
  const std::scoped_lock lock(mutex_);
  ++connections_;
  auto& changes = changes_[descriptor];
  if (changes.empty() || changes.front().second != user) {
    changes.emplace_front(connections_, user);
    changes.resize(std::min(changes.size(), kChangesKept));
  }
}

std::uint64_t LocalUsers::connections() const {
  const std::scoped_lock lock(mutex_);
  return connections_;
}

LocalUsers::User LocalUsers::user_of(int descriptor, std::uint64_t connections_then) const {
  const std::scoped_lock lock(mutex_);
  if (const auto changes = changes_.find(descriptor); changes != changes_.end()) {
    for (const auto& [connection, user] : changes->second) {
      if (connection <= connections_then) {
        return user;
      }
    }
  }
  return platform::kUnknownUser;
}

}  // namespace beatd
