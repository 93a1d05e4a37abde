#pragma once

#include <memory>
#include <string>
#include <vector>

#include "beatd/platform.hpp"
#include "mix/renderer.hpp"

namespace beatd {

inline DaemonTime daemon_now() { return DaemonTime{platform::Clock::now().time_since_epoch()}; }
inline platform::Clock::time_point steady_time(DaemonTime time) {
  return platform::Clock::time_point{time.time_since_epoch()};
}

constexpr std::string_view kNullDevice = "null";
constexpr const char* kAudioThread = "beatd-audio";

struct DeviceRequest {
  std::string name;    ///< `null`, a listed name or part of one, or empty for the default.
  int rate = 0;        ///< 0 for the device's own.
  int block = 0;       ///< Frames a callback; 0 for what suits the device.
  bool exact = false;  ///< The name is a whole one.
};

struct DeviceInfo {
  std::string name;
  std::string host_api;
  SampleRate rate;
  Nanoseconds latency{};  ///< As the driver states it.
  int channels = 2;
  bool is_default = false;
  int block = 0;  ///< As it was asked for; 0 if that is not for beatd to choose.
};

/// Something that asks for sound in real time, from start() until it is destroyed.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual DeviceInfo info() const = 0;
  virtual void start() = 0;
  /// The frames that it asks for in a burst at its start, whose times mean nothing.
  [[nodiscard]] virtual FrameCount first_fill() const { return 0; }
  /// Whether a stream that has stopped calling is better waited for than opened again.
  [[nodiscard]] virtual bool may_go_on() const { return false; }
  /// Call it about five times a second, and say whether the audio clock has jumped since.
  virtual void review_latency(bool /*clock_jumped*/) {}

  // Any thread may call the rest.
  /// It plays that renderer's sound from now on, or silence for null.
  void connect(Renderer* renderer);
  [[nodiscard]] bool is_connected() const { return renderer_ != nullptr; }
  [[nodiscard]] FrameCount frames_played() const { return frames_played_; }
  [[nodiscard]] DaemonTime called_at() const { return called_at_; }
  /// When the last of the renderer's sound that it took will have been heard.
  [[nodiscard]] DaemonTime runs_dry_at() const { return runs_dry_at_; }

 protected:
  /// [audio thread]
  void play(std::span<float> stereo, DeviceTiming timing, SampleRate rate) noexcept;
  /// Tells the audio clock that the times from now on do not follow from those before.
  void begin_stream();

 private:
  std::atomic<Renderer*> renderer_{nullptr};
  std::atomic<std::uint64_t> stream_{0};
  std::atomic<FrameCount> frames_played_{0};
  std::atomic<DaemonTime> called_at_{};
  std::atomic<DaemonTime> runs_dry_at_{};
};

/// With `heard_from`, its first frame counts as heard then, even if that is past.
std::unique_ptr<Device> open_null_device(const DeviceRequest& request,
                                         std::optional<DaemonTime> heard_from = {});

/// Opens and starts a device, and waits until it asks for sound. It can hang while a sound server
/// does. Throws Error.
std::unique_ptr<Device> start_device(const DeviceRequest& request);

}  // namespace beatd
