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
  /// It changes when the frames go on in another stream, or with another latency.
  std::uint64_t stream = 0;
};

/// Fits the callback's frame counter to the monotonic clock.
///
/// A callback can wake late but never early, so the truth is the lower edge of the observations.
/// The rate is the median slope between the low points of the last minute; the phase is the low
/// point of the last moments. Observations that stay late by the same amount are a dropout.
class AudioClock {
 public:
  /// `stated_latency` stands in when the driver's own figure cannot be believed.
  AudioClock(SampleRate rate, Nanoseconds stated_latency, Nanoseconds extra_latency);

  void observe(const CallbackReport& report);
  /// For the stream of the next report.
  void set_stated_latency(Nanoseconds latency) { device_latency_ = latency; }
  /// Moves the stamps of everything that has not been heard by `now`.
  void set_extra_latency(Nanoseconds latency, DaemonTime now);

  /// False until the first report; map() is empty until then.
  [[nodiscard]] bool running() const { return !map_.lines.empty(); }
  [[nodiscard]] const ClockMap& map() const { return map_; }
  [[nodiscard]] Nanoseconds device_latency() const { return device_latency_; }
  [[nodiscard]] Nanoseconds extra_latency() const { return extra_latency_; }
  [[nodiscard]] bool latency_estimated() const { return latency_estimated_; }
  /// Gaps in the sound. A driver's flag alone is not one: JACK sets it for any client's fault.
  [[nodiscard]] std::uint64_t dropouts() const { return dropouts_; }
  /// How much faster than its nominal rate the card runs.
  [[nodiscard]] double rate_error_ppm() const {
    return (nominal_ns_per_frame_ / line_.ns_per_frame - 1) * kPartsPerMillion;
  }
  /// How late a callback usually wakes.
  [[nodiscard]] Nanoseconds jitter() const { return Nanoseconds{std::llround(jitter_ns_)}; }

 private:
  static constexpr double kPartsPerMillion = 1e6;

  /// When the first frame of one callback seemed to reach the DAC.
  struct Observation {
    Frame frame;
    DaemonTime woke_at;
    DaemonTime at_dac;
    std::uint64_t series = 0;  ///< Times are comparable only in one series; a jump starts the next.
  };
  /// The state before a jump, kept in case the jump was only a few late wake-ups.
  struct BeforeJump {
    ClockLine line;
    Frame undo_until;
    std::uint64_t series;
  };

  void begin_stream(const Observation& first);
  Observation to_observation(const CallbackReport& report);
  [[nodiscard]] double lateness_ns(const Observation& observation) const;
  [[nodiscard]] double jump_threshold_ns() const;
  /// How many of the newest observations lie after a jump; 0 if there was none.
  [[nodiscard]] std::size_t observations_after_jump() const;
  void jump(std::size_t observations, FrameCount period);
  bool undo_false_jump(const Observation& observation);
  void fit_phase();
  void fit_rate(const Observation& observation);
  void publish_line();

  SampleRate rate_;
  double nominal_ns_per_frame_;
  Nanoseconds device_latency_;
  Nanoseconds extra_latency_;
  bool latency_estimated_ = true;
  ClockLine line_;  ///< At the DAC, before the extra latency.
  ClockMap map_;
  std::deque<Observation> recent_;
  std::deque<Observation> low_points_;
  std::optional<BeforeJump> before_jump_;
  std::uint64_t series_ = 0;
  std::uint64_t stream_ = 0;
  std::uint64_t dropouts_ = 0;
  std::optional<DaemonTime> dropout_at_;
  /// In callbacks, counting the one that reported it.
  std::optional<std::size_t> since_underflow_;
  bool rate_learned_ = false;
  double jitter_ns_ = 0;
};

}  // namespace beatd
