#include "server/accounts.hpp"

#include "beatd/error.hpp"

namespace beatd {
namespace {

constexpr double kQueriesEachSecond = 100'000;
constexpr double kCommandsEachSecond = 2'000;
constexpr double kReplyBytesEachSecond = 200e6;
constexpr std::chrono::seconds kSavedUp{2};
constexpr std::size_t kMostUnsentBytes = 32'000'000;
/// No query of a real client takes this long, but a list of a million cues does.
constexpr std::chrono::milliseconds kSlowAnswer{20};
/// Of the control thread's time, one part in this many can go to one peer's slow answers.
constexpr double kSlowShare = 10;

}  // namespace

void Accounts::Account::admit(bool is_command, DaemonTime now) {
  if (*unsent > kMostUnsentBytes) {
    throw Error("32 MB of replies are waiting for you to read them");
  }
  if (!bucket.take(1 / (is_command ? kCommandsEachSecond : kQueriesEachSecond), now)) {
    throw Error(
        "too many requests; the limit is 100,000 queries, 2,000 commands or 200 MB of replies a "
        "second");
  }
}

void Accounts::Account::charge_for_reply(std::size_t bytes, Nanoseconds took, DaemonTime now) {
  bucket.charge(static_cast<double>(bytes) / kReplyBytesEachSecond +
                    (took > kSlowAnswer && bytes > 100'000 ? kSlowShare * to_seconds(took) : 0),
                now);
}

Accounts::Account& Accounts::of(std::string_view peer, DaemonTime now) {
  if (now - swept_at_ > kSavedUp) {
    swept_at_ = now;
    std::erase_if(accounts_, [&](const auto& entry) {
      return entry.second.bucket.is_full(now) && *entry.second.unsent == 0;
    });
  }
  auto found = accounts_.find(peer);
  if (found == accounts_.end()) {
    found = accounts_
                .emplace(peer, Account{{1, kSavedUp}, std::make_shared<std::atomic<std::size_t>>()})
                .first;
  }
  return found->second;
}

}  // namespace beatd
