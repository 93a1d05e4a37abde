#pragma once

#include <mutex>

#include "beatd/dispatcher.hpp"
#include "beatd/v1/event.pb.h"
#include "conductor/conductor.hpp"
#include "devices/device.hpp"
#include "server/score_shelf.hpp"

namespace beatd {

/// What the daemon's threads share: the accepted plan and the audio clock. Each call first takes
/// in the callback's newest reports. [any thread but the audio thread]
class LiveState {
 public:
  struct Present {
    Timeline timeline;
    bool device_running = false;
    DaemonTime rendered_until;  ///< What is heard from then on has not been rendered.
  };

  LiveState(Renderer& renderer, DeviceInfo device, Nanoseconds extra_latency);

  /// Whether there is a plan and a clock yet. Ask for nothing else until there is.
  bool ready();
  /// While the device is away, the clock stands at the first frame that has not been rendered.
  Present present();
  Timeline timeline() { return present().timeline; }
  std::shared_ptr<const ScoreShelf> shelf();
  Repertoires repertoires();
  /// As it is at the first frame that has not been rendered.
  Conductor conductor();
  /// False once the callback has stopped coming, and until the clock has locked onto it again.
  bool device_running();
  std::uint64_t dropouts();
  v1::Status status();

  /// [engine thread] Encodes it for clients, which can take a while for a new score.
  void set_plan(std::shared_ptr<const Plan> plan, const Conductor& conductor);
  void set_extra_latency(Nanoseconds latency);
  /// Sets what the status says of other things than the music and its clock.
  void describe(const std::function<void(v1::Status&)>& change);

 private:
  std::unique_lock<std::mutex> lock_and_update();
  [[nodiscard]] std::string heard_state(const Player& player) const;
  [[nodiscard]] bool is_running() const;
  [[nodiscard]] Frame first_unrendered() const { return latest_.first + latest_.frames; }
  [[nodiscard]] ExactFrame heard_frame() const;

  Renderer& renderer_;
  const DeviceInfo device_;
  std::mutex mutex_;
  AudioClock clock_;
  CallbackReport latest_;
  std::shared_ptr<const Plan> plan_;
  std::shared_ptr<const ScoreShelf> shelf_;
  Repertoires repertoires_;
  std::shared_ptr<const Conductor> conductor_;
  v1::Status facts_;
};

}  // namespace beatd
