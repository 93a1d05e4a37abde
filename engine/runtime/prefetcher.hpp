#pragma once

#include <functional>

#include "conductor/conductor.hpp"

namespace beatd {

/// Looks after the recordings that are near: starts their decoders ahead of time, passes on what
/// decoding reveals, and lets them rest once they are long unused. [engine thread]
class Prefetcher {
 public:
  void watch(const Plan& plan, const Repertoires& repertoires, Frame now);

  /// Gives the conductor the true lengths of segments. Returns whether any had changed.
  bool report(Conductor& conductor, const std::function<void(const std::string&)>& warn);

 private:
  std::vector<std::shared_ptr<const Segment>> near_;
  std::map<std::shared_ptr<const Recording>, Frame> last_near_;
};

}  // namespace beatd
