#include <thread>

#include "devices/device.hpp"

namespace beatd {
namespace {

/// Keeps time like a perfect sound card, and throws the sound away.
class NullDevice final : public Device {
 public:
  NullDevice(const DeviceRequest& request, std::optional<DaemonTime> heard_from)
      : rate_{request.rate > 0 ? request.rate : 48'000},
        block_(request.block > 0 ? request.block : rate_.hertz / 100),
        heard_from_(heard_from) {}

  [[nodiscard]] DeviceInfo info() const override {
    // Two blocks, so that a change is announced before it is heard.
    return {.name = std::string(kNullDevice),
            .host_api = {},
            .rate = rate_,
            .latency = length_of(2 * block_)};
  }

  void start() override {
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  }

 private:
  [[nodiscard]] Nanoseconds length_of(FrameCount frames) const {
    return nanoseconds(static_cast<double>(frames) / rate_.hertz);
  }

  void run(const std::stop_token& stop) {
    // Nobody hears a late block, so it catches up, unless the process was suspended.
    constexpr std::chrono::milliseconds kSuspended{500};
    std::vector<float> stereo(static_cast<std::size_t>(2 * block_));
    const Nanoseconds latency = info().latency;
    DaemonTime origin = heard_from_ ? *heard_from_ - latency : daemon_now();
    for (FrameCount frame = 0; !stop.stop_requested(); frame += block_) {
      std::this_thread::sleep_until(steady_time(origin + length_of(frame)));
      const Nanoseconds late = daemon_now() - (origin + length_of(frame));
      origin += late > kSuspended ? late : Nanoseconds{};
      play(stereo, {origin + length_of(frame), latency, late > kSuspended}, rate_);
    }
  }

  SampleRate rate_;
  FrameCount block_;
  std::optional<DaemonTime> heard_from_;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Device> open_null_device(const DeviceRequest& request,
                                         std::optional<DaemonTime> heard_from) {
  return std::make_unique<NullDevice>(request, heard_from);
}

}  // namespace beatd
