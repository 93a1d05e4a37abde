#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "beatd/client.hpp"
#include "beatd/clock_sync.hpp"
#include "beatd/latest.hpp"

namespace beatd::client {

/// What the link has learned of the daemon.
struct Knowledge {
  Timeline timeline;  ///< Its plan is null while there is no daemon.
  ClockOffset sync{};
  Health health{};
};

/// Everything that a query reads. It never changes once it is published.
struct View {
  Knowledge known;
  Offsets offsets{};
  std::uint64_t serial = 0;  ///< Unique among all views of all clients.

  [[nodiscard]] const Plan* plan() const { return known.timeline.plan.get(); }
  /// The daemon's stamp for what reaches the player's ears at a moment.
  [[nodiscard]] DaemonTime heard_at(ClientTime time) const {
    return known.sync.to_daemon(time - offsets.audio);
  }
  [[nodiscard]] ClientTime local(DaemonTime time) const {
    return known.sync.to_client(time) + offsets.audio;
  }
  /// The frame that goes with a picture drawn at a moment.
  [[nodiscard]] ExactFrame frame_shown(ClientTime time) const {
    return known.timeline.clock.frame_at(heard_at(time + offsets.video));
  }
  void localise(Event& event) const {
    event.local_time = local(event.heard_at);
    event.unconfirmed = known.health.connection == Connection::coasting;
  }
};

/// Holds the current view, and tells in one load whether it has changed.
class ViewCell : public Latest<View> {
 public:
  ViewCell() { publish({}); }

  /// [one thread at a time]
  void publish(View view) {  // NOLINT(bugprone-derived-method-shadowing-base-method)
    static std::atomic<std::uint64_t> serials{0};
    view.serial = ++serials;
    Latest::publish(std::move(view));
    serial_ = latest().serial;
  }

  /// [any thread]
  [[nodiscard]] std::uint64_t serial() const { return serial_.load(std::memory_order_acquire); }

 private:
  std::atomic<std::uint64_t> serial_{0};
};

}  // namespace beatd::client
