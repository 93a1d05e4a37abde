#include <fmt/core.h>
#include <portaudio.h>

#include <algorithm>
#include <utility>

#include "beatd/error.hpp"
#include "beatd/words/text.hpp"
#include "devices/device.hpp"

namespace beatd {
namespace {

void check(PaError result, std::string_view doing) {
  if (result < 0) {
    throw Error(fmt::format("cannot {}: {}", doing, Pa_GetErrorText(result)));
  }
}

/// PortAudio, initialised. ALSA, JACK and PortAudio itself all complain while they probe.
class PortAudio {
 public:
  PortAudio() {
    platform::silence_audio_libraries();
    const platform::QuietStderr quiet;
    check(Pa_Initialize(), "start PortAudio");
  }
  ~PortAudio() {
    const platform::QuietStderr quiet;
    Pa_Terminate();
  }
  PortAudio(const PortAudio&) = delete;
  PortAudio& operator=(const PortAudio&) = delete;
};

struct Output {
  PaDeviceIndex index = paNoDevice;
  DeviceInfo info;
};

/// The default comes first.
std::vector<Output> outputs() {
  std::vector<Output> found;
  for (PaDeviceIndex index = 0; index < Pa_GetDeviceCount(); ++index) {
    const PaDeviceInfo& device = *Pa_GetDeviceInfo(index);
    if (device.maxOutputChannels > 0) {
      found.push_back({index,
                       {.name = device.name,
                        .host_api = Pa_GetHostApiInfo(device.hostApi)->name,
                        .rate = {static_cast<int>(std::lround(device.defaultSampleRate))},
                        .latency = nanoseconds(device.defaultLowOutputLatency),
                        .channels = device.maxOutputChannels}});
    }
  }
  std::stable_partition(found.begin(), found.end(), [](const Output& output) {
    return output.index == Pa_GetDefaultOutputDevice();
  });
  if (!found.empty()) {
    found.front().info.is_default = true;
  }
  return found;
}

Output choose_output(const std::string& name) {
  std::vector<Output> found = outputs();
  if (found.empty()) {
    throw Error("there is no audio output device; use --device null to keep time without sound");
  }
  for (const Output& output : found) {
    if (name.empty() || output.info.name == name) {
      return output;
    }
  }
  std::erase_if(found, [&](const Output& output) {
    return words::lower(output.info.name).find(words::lower(name)) == std::string::npos;
  });
  if (found.size() != 1) {
    throw Error(
        fmt::format("{} output device is named like '{}'; see `beatd devices`, or use "
                    "--device null",
                    found.empty() ? "no" : "more than one", words::printable(name)));
  }
  return found.front();
}

class PortAudioDevice final : public Device {
 public:
  PortAudioDevice(const DeviceRequest& request, Renderer& renderer) : renderer_(renderer) {
    const Output output = choose_output(request.name);
    info_ = output.info;
    info_.channels = std::min(info_.channels, 2);
    const int rate = request.rate > 0 ? request.rate : info_.rate.hertz;
    // The lowest latency that drivers offer is too little for an unprivileged thread.
    const double latency =
        request.block > 0 ? 2.0 * request.block / rate : std::max(to_seconds(info_.latency), 0.02);
    const PaStreamParameters parameters{output.index, info_.channels, paFloat32, latency, nullptr};

    const platform::QuietStderr quiet;
    PaStream* stream = nullptr;
    // A fixed block size would make PortAudio call in bursts, with stale times.
    check(Pa_OpenStream(&stream, nullptr, &parameters, rate, paFramesPerBufferUnspecified,
                        paDitherOff, callback, this),
          fmt::format("open '{}' at {} Hz (--device null needs no device)", info_.name, rate));
    stream_.reset(stream);
    info_.rate = {static_cast<int>(std::lround(Pa_GetStreamInfo(stream)->sampleRate))};
    info_.latency = nanoseconds(Pa_GetStreamInfo(stream)->outputLatency);
  }

  [[nodiscard]] DeviceInfo info() const override { return info_; }

  void start() override {
    const platform::QuietStderr quiet;
    check(Pa_StartStream(stream_.get()), fmt::format("start '{}'", info_.name));
  }

 private:
  /// [audio thread]
  static int callback(const void* /*input*/, void* output, unsigned long frames,
                      const PaStreamCallbackTimeInfo* times, PaStreamCallbackFlags flags,
                      void* user) {
    DeviceTiming timing{.woke_at = daemon_now(), .underflow = (flags & paOutputUnderflow) != 0};
    if (const double lead = times->outputBufferDacTime - times->currentTime;
        times->outputBufferDacTime != 0 && std::abs(lead) < 3600) {
      timing.dac_lead = nanoseconds(lead);
    }
    auto& device = *static_cast<PortAudioDevice*>(user);
    if (!std::exchange(device.called_, true)) {
      device.ask_for_priority();
    }
    auto* samples = static_cast<float*>(output);
    if (device.info_.channels == 2) {
      device.renderer_.render({samples, 2 * frames}, timing);
    } else {
      device.render_mono({samples, frames}, timing);
    }
    return paContinue;
  }

  void render_mono(std::span<float> mono, DeviceTiming timing) {
    while (!mono.empty()) {
      const std::size_t frames = std::min(mono.size(), stereo_.size() / 2);
      renderer_.render(std::span(stereo_).first(2 * frames), timing);
      for (std::size_t i = 0; i < frames; ++i) {
        mono[i] = (stereo_[2 * i] + stereo_[2 * i + 1]) / 2;
      }
      mono = mono.subspan(frames);
      timing.woke_at += nanoseconds(static_cast<double>(frames) / info_.rate.hertz);
    }
  }

  PortAudio library_;
  Renderer& renderer_;
  DeviceInfo info_;
  bool called_ = false;
  std::vector<float> stereo_ = std::vector<float>(16'384);
  std::unique_ptr<PaStream, PaError (*)(PaStream*)> stream_{nullptr, Pa_CloseStream};
};

}  // namespace

std::unique_ptr<Device> open_portaudio_device(const DeviceRequest& request, Renderer& renderer) {
  return std::make_unique<PortAudioDevice>(request, renderer);
}

std::vector<DeviceInfo> list_portaudio_devices() {
  const PortAudio library;
  std::vector<DeviceInfo> devices;
  for (const Output& output : outputs()) {
    devices.push_back(output.info);
  }
  return devices;
}

}  // namespace beatd
