#include <thread>

#include "devices/device.hpp"

namespace beatd {
namespace {

/// Keeps time like a perfect sound card, and throws the sound away.
class NullDevice final : public Device {
 public:
  NullDevice(const DeviceRequest& request, Renderer& renderer)
      : renderer_(renderer),
        rate_{request.rate > 0 ? request.rate : 48'000},
        block_(request.block > 0 ? request.block : rate_.hertz / 100),
        name_(request.name),
        absent_(request.absent) {}

  [[nodiscard]] DeviceInfo info() const override {
    // Two blocks, so that a change is announced before it is heard.
    return {.name = name_, .host_api = {}, .rate = rate_, .latency = length_of(2 * block_)};
  }

  void start() override {
    if (absent_) {
      std::array<float, 2> frame{};
      renderer_.render(frame, {daemon_now() - std::chrono::seconds{1}});
      return;
    }
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  }

 private:
  [[nodiscard]] Nanoseconds length_of(FrameCount frames) const {
    return nanoseconds(static_cast<double>(frames) / rate_.hertz);
  }

  void run(const std::stop_token& stop) {
    // Nobody hears a late block, so it catches up, unless the process was suspended.
    constexpr std::chrono::milliseconds kSuspended{500};
    ask_for_priority();
    std::vector<float> stereo(static_cast<std::size_t>(2 * block_));
    const Nanoseconds latency = info().latency;
    DaemonTime origin = daemon_now();
    for (FrameCount frame = 0; !stop.stop_requested(); frame += block_) {
      std::this_thread::sleep_until(steady_time(origin + length_of(frame)));
      const Nanoseconds late = daemon_now() - (origin + length_of(frame));
      origin += late > kSuspended ? late : Nanoseconds{};
      renderer_.render(stereo, {origin + length_of(frame), latency, late > kSuspended});
    }
  }

  Renderer& renderer_;
  SampleRate rate_;
  FrameCount block_;
  std::string name_;
  bool absent_;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Device> open_null_device(const DeviceRequest& request, Renderer& renderer) {
  return std::make_unique<NullDevice>(request, renderer);
}

}  // namespace beatd
