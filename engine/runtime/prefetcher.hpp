#pragma once

#include "conductor/conductor.hpp"
#include "runtime/workers.hpp"

namespace beatd {

/// Looks after the recordings that are near: starts their decoders ahead of time, passes on what
/// decoding reveals, and lets them rest once they are long unused or too many. [the engine thread]
class Prefetcher {
 public:
  explicit Prefetcher(Workers& workers) : workers_(workers) {}

  void watch(const Plan& plan, const Roster& players);
  /// Gives the conductor the true lengths of segments. Returns whether any had changed.
  bool report(Conductor& conductor, const std::function<void(const std::string&)>& warn);

 private:
  void rest_idle_recordings(const Plan& plan);

  Workers& workers_;
  std::vector<std::pair<std::string, std::shared_ptr<const Segment>>> near_;  ///< With the player.
  std::map<std::shared_ptr<const Recording>, Frame> last_near_;
};

}  // namespace beatd
