#pragma once

#include <deque>
#include <list>
#include <mutex>

#include "beatd.h"
#include "beatd/client.hpp"

namespace beatd::c {

inline double seconds_of(ClientTime time) { return to_seconds(time.time_since_epoch()); }

beatd_position plain(const Position& position);

/// Keeps what a beatd_event points to.
struct HeldEvent {
  Event event{};
  std::vector<beatd_pair> payload{};

  beatd_event plain();
};

/// Keeps what a beatd_message points to.
struct HeldMessage {
  std::int32_t type = BEATD_EVENT;
  std::int32_t source = 0;
  HeldEvent event{};
  std::string text{};
  CommandResult result{};
  std::optional<Overview> overview{};

  /// It must not move afterwards.
  beatd_message plain();

  std::vector<const char*> names{};
  beatd_overview plain_overview{};
};

}  // namespace beatd::c

/// A client whose callbacks and futures are turned into one queue. All but `client` is under
/// `mutex`.
struct beatd_client {
  explicit beatd_client(beatd::Client opened, bool launched = false)
      : client(std::move(opened)), launched_(launched) {}

  beatd::EventCallback queue_as(std::int32_t type, std::int32_t source);
  std::int32_t await(beatd::Ticket ticket);
  std::int32_t await(std::future<beatd::Overview> overview);
  /// Fills the queue with what is due.
  void collect();

  beatd::Client client;
  std::mutex mutex;
  std::int32_t last_number = 0;
  std::deque<beatd::c::HeldMessage> queue;
  /// Each queues its answer and returns true, once that has come.
  std::list<std::function<bool()>> awaited;
  std::map<std::int32_t, beatd::Subscription> subscriptions;
  std::map<std::int32_t, beatd::Lane> lanes;

 private:
  void tell_of_connection();

  bool launched_;
  beatd::ClientTime opened_at_ = client.now();
  std::optional<beatd::Connection> told_;
};
