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

struct DeviceRequest {
  std::string name;     ///< `null`, a PortAudio name or part of one, or empty for the default.
  int rate = 0;         ///< 0 for the device's own.
  int block = 0;        ///< Frames a callback; 0 to let the device choose.
  bool absent = false;  ///< Stand in for it as a device that has stopped.
};

struct DeviceInfo {
  std::string name;
  std::string host_api;
  SampleRate rate;
  Nanoseconds latency{};  ///< As the driver states it.
  int channels = 2;
  bool is_default = false;
};

/// Something that calls a renderer in real time, until it is destroyed.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual DeviceInfo info() const = 0;
  virtual void start() = 0;
  /// [any thread] Whether the callback has real-time priority.
  [[nodiscard]] bool is_realtime() const { return realtime_; }

 protected:
  /// [audio thread] Once, at its start.
  void ask_for_priority() { realtime_ = platform::make_thread_punctual(platform::Urgency::audio); }

 private:
  std::atomic<bool> realtime_{false};
};

/// These throw Error.
std::unique_ptr<Device> open_null_device(const DeviceRequest& request, Renderer& renderer);
std::unique_ptr<Device> open_portaudio_device(const DeviceRequest& request, Renderer& renderer);
std::vector<DeviceInfo> list_portaudio_devices();

inline std::unique_ptr<Device> open_device(const DeviceRequest& request, Renderer& renderer) {
  return request.name == "null" || request.absent ? open_null_device(request, renderer)
                                                  : open_portaudio_device(request, renderer);
}

}  // namespace beatd
