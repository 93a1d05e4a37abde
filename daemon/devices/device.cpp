#include "devices/device.hpp"

#include <fmt/core.h>

#include <thread>

#include "beatd/error.hpp"
#include "beatd/words/text.hpp"
#include "devices/portaudio.hpp"

namespace beatd {
namespace {

/// A Bluetooth loudspeaker takes seconds to wake.
constexpr std::chrono::seconds kStartPatience{5};

}  // namespace

void Device::connect(Renderer* renderer) {
  begin_stream();
  renderer_ = renderer;
}

void Device::begin_stream() {
  static std::atomic<std::uint64_t> streams{0};
  stream_ = ++streams;
}

void Device::play(std::span<float> stereo, DeviceTiming timing, SampleRate rate) noexcept {
  if (frames_played_ == 0) {
    platform::name_this_thread(kAudioThread);
    platform::make_thread_punctual(platform::Urgency::audio);
  }
  const FrameCount frames = std::ssize(stereo) / 2;
  if (Renderer* renderer = renderer_) {
    timing.stream = stream_;
    renderer->render(stereo, timing);
    runs_dry_at_ =
        timing.woke_at + timing.dac_lead + nanoseconds(static_cast<double>(frames) / rate.hertz);
  } else {
    std::ranges::fill(stereo, 0.0F);
  }
  called_at_ = timing.woke_at;
  frames_played_ += frames;
}

std::unique_ptr<Device> start_device(const DeviceRequest& request) {
  const bool is_null = request.name == kNullDevice;
  auto device = is_null ? open_null_device(request) : open_portaudio_device(request);
  const DeviceInfo info = device->info();
  // Audio is loaded only so far ahead of each callback.
  if (request.block > info.rate.hertz / 4) {
    throw Error("a block can be at most a quarter of a second long");
  }
  device->start();
  for (const DaemonTime limit = daemon_now() + kStartPatience;
       !is_null && device->frames_played() <= device->first_fill();
       std::this_thread::sleep_for(std::chrono::milliseconds{1})) {
    if (daemon_now() > limit) {
      throw Error(fmt::format("'{}' does not ask for sound; try another device, or --device null",
                              words::printable(info.name)));
    }
  }
  return device;
}

}  // namespace beatd
