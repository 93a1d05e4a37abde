#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <compare>
#include <cstdint>

namespace beatd {

using Nanoseconds = std::chrono::nanoseconds;
using Seconds = std::chrono::duration<double>;

/// The daemon's monotonic clock. It has no now(): the core is told the time.
struct DaemonClock {};
using DaemonTime = std::chrono::time_point<DaemonClock, Nanoseconds>;

/// A client's own monotonic clock, which on another machine has another epoch and rate.
using ClientTime = std::chrono::steady_clock::time_point;

/// Every usual sample rate divides this, and 64 bits of it last six years.
constexpr std::int64_t kTicksPerSecond = 45'158'400'000;

/// Fixed-point time in a song, from its first sample. Independent of sample rates.
using SongTime = std::chrono::duration<std::int64_t, std::ratio<1, kTicksPerSecond>>;

/// A player's own time: it runs at the player's speed, halts in a pause and never goes back.
struct PlayerClock {};
using PlayerTime = std::chrono::time_point<PlayerClock, SongTime>;

/// Later than anything that will be played, with room left to add to it.
constexpr SongTime kForever{INT64_MAX / 4 * 3};
constexpr PlayerTime kNever{kForever};

using FrameCount = std::int64_t;

/// A place in the output stream, counted from the first frame that the device was given.
struct Frame {
  std::int64_t index = 0;

  auto operator<=>(const Frame&) const = default;
  Frame operator+(FrameCount count) const { return {index + count}; }
  Frame operator-(FrameCount count) const { return {index - count}; }
  FrameCount operator-(Frame earlier) const { return index - earlier.index; }
};

/// Stands for the frame of something that waits for a pause to end.
constexpr Frame kHeldFrame{10'000'000'000'000};

/// A place between two frames, as a clock reading gives it.
struct ExactFrame {
  double index = 0;

  ExactFrame() = default;
  explicit ExactFrame(double value) : index(value) {}
  ExactFrame(Frame frame) : index(static_cast<double>(frame.index)) {}

  double operator-(Frame earlier) const { return index - static_cast<double>(earlier.index); }
  [[nodiscard]] Frame nearest() const { return {std::llround(index)}; }

  /// Rounding error must not push a value that is on a frame to its neighbour.
  static constexpr double kSlack = 1e-4;
  [[nodiscard]] Frame floor() const { return {std::llround(std::floor(index + kSlack))}; }
  [[nodiscard]] Frame ceil() const { return {std::llround(std::ceil(index - kSlack))}; }
};

/// Quarter notes from the first downbeat; negative in a pickup.
struct Quarters {
  double count = 0;

  auto operator<=>(const Quarters&) const = default;
  Quarters operator+(double quarters) const { return {count + quarters}; }
  double operator-(Quarters earlier) const { return count - earlier.count; }
};

inline SongTime song_time(double seconds) {
  return SongTime{std::llround(seconds * kTicksPerSecond)};
}

template <class Rep, class Period>
double to_seconds(std::chrono::duration<Rep, Period> duration) {
  return static_cast<double>(duration.count()) * Period::num / Period::den;
}

inline Nanoseconds nanoseconds(double seconds) { return Nanoseconds{std::llround(seconds * 1e9)}; }

/// Frames a second, of a file or a device.
struct SampleRate {
  int hertz = 48'000;

  auto operator<=>(const SampleRate&) const = default;

  [[nodiscard]] double ticks_per_frame() const {
    return static_cast<double>(kTicksPerSecond) / hertz;
  }
  template <class Rep, class Period>
  [[nodiscard]] FrameCount frames(std::chrono::duration<Rep, Period> duration) const {
    return std::llround(to_seconds(duration) * hertz);
  }
  [[nodiscard]] SongTime duration(FrameCount frames) const {
    return SongTime{std::llround(static_cast<double>(frames) * ticks_per_frame())};
  }
  /// The last sample at or before a time.
  [[nodiscard]] SongTime snap_down(SongTime time) const {
    const ExactFrame frame{static_cast<double>(time.count()) / ticks_per_frame()};
    return std::min(time, duration(frame.floor().index));
  }
};

}  // namespace beatd
