#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "beatd/client.hpp"
#include "beatd/clock_sync.hpp"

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

/// Holds the current view for readers that never lock or wait.
class ViewCell {
 public:
  ViewCell() { publish({}); }

  /// [any thread] Keeps the view that was current when it was made alive.
  class Reader {
   public:
    explicit Reader(const ViewCell& cell) : cell_(cell) {
      ++cell_.readers_;
      view_ = cell_.current_;
    }
    ~Reader() { --cell_.readers_; }
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;

    const View& operator*() const { return *view_; }
    const View* operator->() const { return view_; }

   private:
    const ViewCell& cell_;
    const View* view_;
  };

  /// [one thread at a time] Old views are freed once no reader is at work.
  void publish(View view) {
    static std::atomic<std::uint64_t> serials{0};
    view.serial = ++serials;
    views_.push_back(std::make_unique<const View>(std::move(view)));
    current_ = views_.back().get();
    serial_ = views_.back()->serial;
    if (readers_ == 0) {
      views_.erase(views_.begin(), views_.end() - 1);
    }
  }
  /// [the publishing thread]
  [[nodiscard]] const View& latest() const { return *views_.back(); }
  /// [any thread]
  [[nodiscard]] std::uint64_t serial() const { return serial_.load(std::memory_order_acquire); }

 private:
  std::vector<std::unique_ptr<const View>> views_;
  std::atomic<const View*> current_{nullptr};
  std::atomic<std::uint64_t> serial_{0};
  mutable std::atomic<int> readers_{0};
};

}  // namespace beatd::client
