#pragma once

#include <deque>

#include "beatd/time.hpp"

namespace beatd {

/// Maps a client's clock to the daemon's, and back.
struct ClockOffset {
  ClientTime origin{};
  Nanoseconds offset{};  ///< The daemon's reading less the client's, at `origin`.
  double skew = 0;       ///< How much faster the daemon's clock runs.
  /// Half the fastest round trip. A path that is slower one way cannot be seen, and can cause
  /// an error of up to this much.
  Nanoseconds uncertainty{};

  [[nodiscard]] DaemonTime to_daemon(ClientTime time) const {
    const auto drift = static_cast<double>((time - origin).count()) * skew;
    return DaemonTime{time.time_since_epoch() + offset + Nanoseconds{std::llround(drift)}};
  }
  [[nodiscard]] ClientTime to_client(DaemonTime time) const {
    const auto since = static_cast<double>((time - to_daemon(origin)).count());
    return origin + Nanoseconds{std::llround(since / (1 + skew))};
  }
};

/// One question to the daemon about its time.
struct SyncProbe {
  ClientTime sent;
  DaemonTime answered;
  ClientTime received;
};

/// Estimates offset and skew from probes.
///
/// No message arrives before it is sent, so each probe bounds the offset from above and below.
/// The fastest trip in each direction gives the tightest bound, and a slow one has no effect at
/// all. The estimate is a line through the middles of those bounds over the last two minutes.
class ClockSync {
 public:
  void observe(const SyncProbe& probe);

  [[nodiscard]] const ClockOffset& estimate() const { return estimate_; }
  /// Whether there have been enough probes to use the estimate.
  [[nodiscard]] bool ready() const { return ready_; }
  /// A burst at first, then a trickle.
  [[nodiscard]] Nanoseconds probe_interval() const;

 private:
  std::deque<SyncProbe> probes_;
  ClockOffset estimate_;
  std::size_t count_ = 0;
  bool ready_ = false;
};

}  // namespace beatd
