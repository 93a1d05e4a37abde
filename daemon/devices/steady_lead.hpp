#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <vector>

#include "devices/sound_server.hpp"

namespace beatd {

/// The time from a callback to the DAC, for ALSA's `pulse` plug-in, whose own figure strays by up
/// to a cycle of the server. The server asks for more at the start of a cycle, when a known amount
/// is still queued. So the lead is constant, and the wake-ups alone give the clock.
class SteadyLead {
 public:
  using Surveyor = std::function<std::optional<SoundServer>()>;

  /// `queued` is the stream's buffer less one block.
  SteadyLead(const SoundServer& server, Nanoseconds queued, Surveyor survey);

  /// [audio thread]
  Nanoseconds in_place_of(Nanoseconds reported);
  /// Call it about five times a second. The server is surveyed again if the clock has jumped or the
  /// reports have moved away, as when the sound goes to Bluetooth. Returns whether the lead
  /// changed.
  bool review(bool clock_jumped);
  [[nodiscard]] bool is_surveying() const { return surveying_.valid(); }

 private:
  [[nodiscard]] Nanoseconds lead_for(const SoundServer& server) const;
  [[nodiscard]] bool reports_agree_with(Nanoseconds lead) const;

  Nanoseconds queued_;
  Nanoseconds tolerance_;
  Surveyor survey_;
  std::atomic<Nanoseconds> lead_;
  /// Since the last review. A callback that wakes late reports less.
  std::atomic<Nanoseconds> longest_reported_{};
  std::vector<Nanoseconds> reports_;
  std::optional<Nanoseconds> usual_report_;
  bool jumped_ = false;
  std::future<std::optional<SoundServer>> surveying_;
};

}  // namespace beatd
