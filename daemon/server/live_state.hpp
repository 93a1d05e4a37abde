#pragma once

#include <mutex>

#include "audio/device.hpp"
#include "beatd/dispatcher.hpp"
#include "beatd/v1/event.pb.h"
#include "conductor/conductor.hpp"
#include "server/score_shelf.hpp"

namespace beatd {

/// What the daemon's threads share: the accepted plan and the audio clock. Each call first takes
/// in the callback's newest reports. [any thread but the audio thread]
class LiveState {
 public:
  LiveState(Renderer& renderer, DeviceInfo device, Nanoseconds extra_latency);

  /// Whether there is a plan and a clock yet. Ask for nothing else until there is.
  bool ready();
  Timeline timeline();
  std::shared_ptr<const ScoreShelf> shelf();
  Repertoires repertoires();
  /// False once the callback has stopped coming.
  bool device_running();
  /// True once it has stayed away too long for a hiccup.
  bool device_gone();
  std::uint64_t dropouts();
  v1::Status status();

  /// [engine thread] Encodes it for clients, which can take a while for a new score.
  void set_plan(std::shared_ptr<const Plan> plan, Repertoires repertoires);
  void set_extra_latency(Nanoseconds latency);
  void set_events_endpoint(std::string endpoint);

 private:
  std::unique_lock<std::mutex> lock_and_update();
  [[nodiscard]] std::string heard_state(const Player& player) const;
  [[nodiscard]] bool callback_is_recent() const;

  Renderer& renderer_;
  const DeviceInfo device_;
  std::mutex mutex_;
  AudioClock clock_;
  CallbackReport latest_;
  std::shared_ptr<const Plan> plan_;
  std::shared_ptr<const ScoreShelf> shelf_;
  Repertoires repertoires_;
  std::string events_endpoint_;
};

}  // namespace beatd
