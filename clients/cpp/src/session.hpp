#pragma once

#include <map>

#include "beatd/v1/control.pb.h"
#include "part_store.hpp"
#include "view.hpp"

namespace beatd::client {

/// The protocol of following one daemon: what to ask, and what the answers add up to. It has no
/// socket or clock, and lasts until the connection does. One thread at a time.
class Session {
 public:
  /// Requests of its own have tags below this.
  static constexpr std::uint64_t kFirstFreeTag = std::uint64_t{1} << 62;

  /// The request to send now, if there is one. Only one is in flight at a time.
  std::optional<v1::Request> next_request(ClientTime now);
  /// When next_request() or knowledge() should be called again.
  [[nodiscard]] ClientTime next_due() const;

  /// These throw Error for a message that makes no sense.
  void on_reply(const v1::Reply& reply, ClientTime now);
  void on_event(const v1::Event& event, ClientTime now);

  /// What is known, if that has changed since the last call.
  std::optional<Knowledge> news(ClientTime now);
  /// Empty until the daemon has said.
  [[nodiscard]] const v1::Status& status() const { return status_; }
  /// The daemon has said goodbye, or another has taken its place.
  [[nodiscard]] bool over() const { return over_; }
  [[nodiscard]] const ClockSync& sync() const { return sync_; }

 private:
  void take_status(const v1::Status& status, const v1::Clock& clock);
  void take_plan(const v1::Plan& plan);
  /// Follows the newest plan if it can, and if `has_more` says that anything has come.
  void finish_plan(bool has_more);

  ClockSync sync_;
  v1::Status status_;
  Timeline timeline_;
  v1::Plan newest_;  ///< It is newer than the timeline's while it is short of some part.
  PartStore parts_;
  std::optional<v1::ScoreQuery> needed_;  ///< What `newest_` cannot be followed without.
  std::optional<v1::ScoreQuery> wanted_;  ///< Its features.
  ClientTime fetch_at_;                   ///< After a query for parts has failed.
  bool asked_for_parts_ = false;

  std::uint64_t tag_ = 0;
  std::optional<ClientTime> asked_at_;
  ClientTime probed_at_;
  ClientTime snapshot_at_;
  ClientTime heard_at_;  ///< When the last event came.
  bool wants_snapshot_ = true;
  bool subscribed_ = false;  ///< An event has come, so no later plan can have been missed.
  bool coasting_ = false;
  bool changed_ = false;
  bool over_ = false;
};

}  // namespace beatd::client
