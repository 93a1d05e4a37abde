#pragma once

#include <deque>
#include <optional>

#include "beatd/clock_map.hpp"

namespace beatd {

/// What one audio callback saw.
struct CallbackReport {
  Frame first;
  FrameCount frames = 0;
  DaemonTime woke_at;
  /// The driver's DAC time less its current time. The epoch cancels, whichever clock it uses.
  Nanoseconds dac_lead{};
  bool underflow = false;
};

/// Fits the callback's frame counter to the monotonic clock.
///
/// A callback can wake late but never early, so the truth is the lower edge of the readings.
/// The rate is the median slope between the low points of the last minute; the phase is the low
/// point of the last moments. Readings that stay late by the same amount are a dropout.
class AudioClock {
 public:
  /// `stated_latency` stands in when the driver's own figure cannot be believed.
  AudioClock(SampleRate rate, Nanoseconds stated_latency, Nanoseconds extra_latency);

  void observe(const CallbackReport& report);
  /// Moves the stamps of everything that has not been heard by `now`.
  void set_extra_latency(Nanoseconds latency, DaemonTime now);

  /// False until the first report; map() is empty until then.
  [[nodiscard]] bool running() const { return !map_.lines.empty(); }
  [[nodiscard]] const ClockMap& map() const { return map_; }
  [[nodiscard]] Nanoseconds device_latency() const { return lead_; }
  [[nodiscard]] Nanoseconds extra_latency() const { return extra_latency_; }
  [[nodiscard]] bool latency_estimated() const { return latency_estimated_; }
  [[nodiscard]] std::uint64_t dropouts() const { return dropouts_; }
  /// How much faster than its nominal rate the card runs.
  [[nodiscard]] double rate_error_ppm() const { return (nominal_ / line_.ns_per_frame - 1) * 1e6; }
  /// How late a callback usually wakes.
  [[nodiscard]] Nanoseconds jitter() const { return Nanoseconds{std::llround(jitter_ns_)}; }

 private:
  struct Reading {
    Frame frame;
    DaemonTime woke_at;
    DaemonTime at_dac;
    std::uint64_t lock = 0;  ///< Readings are comparable only between the same two jumps.
  };
  /// The state before a jump, kept in case the jump was only a run of late wake-ups.
  struct Doubt {
    ClockLine line;
    Frame until;
    std::uint64_t lock;
  };

  Reading read(const CallbackReport& report);
  [[nodiscard]] double lateness(const Reading& reading) const;
  [[nodiscard]] double jump_threshold() const;
  /// How many of the newest readings lie after a jump; 0 if there was none.
  [[nodiscard]] std::size_t readings_after_jump() const;
  void jump(std::size_t readings, FrameCount period);
  bool undo_false_jump(const Reading& reading);
  void fit_phase();
  void fit_rate(const Reading& reading);
  void publish_line();

  SampleRate rate_;
  double nominal_;  ///< Nanoseconds a frame.
  Nanoseconds lead_;
  Nanoseconds extra_latency_;
  bool latency_estimated_ = true;
  ClockLine line_;  ///< At the DAC, before the extra latency.
  ClockMap map_;
  std::deque<Reading> recent_;
  std::deque<Reading> low_points_;
  std::optional<Doubt> doubt_;
  std::uint64_t lock_ = 0;
  std::uint64_t dropouts_ = 0;
  std::optional<std::size_t> since_underflow_;
  bool rate_learned_ = false;
  double jitter_ns_ = 0;
};

}  // namespace beatd
