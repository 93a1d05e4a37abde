#include "devices/portaudio_stream.hpp"

#include <fmt/core.h>
#include <pa_linux_alsa.h>

#include <bit>

#include "beatd/error.hpp"
#include "devices/steady_lead.hpp"

namespace beatd {
namespace {

/// PipeWire's usual cycle, and in a virtual machine its shortest.
constexpr int kUnknownServersBlock = 1024;

/// The stream that suits a route.
struct StreamShape {
  SampleRate rate;
  int block = 0;
  /// In the buffer. The lowest latency that drivers offer is too little for an ordinary thread.
  int blocks = 3;
  /// The driver grants any block. Otherwise a fixed one would make PortAudio call with stale times.
  bool is_exact = false;
  std::optional<SoundServer> server{};
};

StreamShape shape_for(const FoundDevice& found, const DeviceRequest& request) {
  using enum AlsaRoute::Plugin;
  const AlsaRoute::Plugin plugin = found.route ? found.route->plugin : none;
  auto server = plugin != none ? survey_sound_server(request.rate, request.block) : std::nullopt;
  if (plugin == pipewire && server && !server->is_pipewire) {
    server.reset();
  }
  StreamShape shape{.rate = request.rate > 0 ? SampleRate{request.rate}
                            : server         ? server->rate
                                             : found.info.rate};
  shape.block = request.block > 0           ? request.block
                : plugin != none && !server ? kUnknownServersBlock
                                            : usual_block(shape.rate);
  // PipeWire takes at most one block in each cycle, and fills the rest with silence.
  if (server && server->is_pipewire && server->cycle > shape.block) {
    shape.block = static_cast<int>(std::bit_ceil(static_cast<unsigned>(server->cycle)));
  }
  if (plugin == pulse) {
    shape.blocks = kPulseBlocks;
  } else if (plugin == pipewire && shape.block > usual_block(shape.rate)) {
    shape.blocks = 2;
  }
  shape.is_exact = plugin != none;
  shape.server = plugin == pulse ? server : std::nullopt;
  return shape;
}

class PortAudioStream final : public Device {
 public:
  PortAudioStream(const FoundDevice& found, const DeviceRequest& request, PortAudioState& state)
      : state_(state),
        info_(found.info),
        is_jack_(found.index &&
                 Pa_GetHostApiInfo(Pa_GetDeviceInfo(*found.index)->hostApi)->type == paJACK) {
    const StreamShape shape = shape_for(found, request);
    info_.channels = std::min(info_.channels, 2);
    info_.block = is_jack_ ? 0 : shape.block;
    // For ALSA, PortAudio makes the buffer the latency plus a block, and a block the latency over
    // this count; a fixed block is added to the latency first. Half a frame guards its rounding.
    PaAlsa_SetNumPeriods(shape.is_exact ? shape.blocks : shape.blocks - 1);
    PaStreamParameters parameters{
        found.index.value_or(paUseHostApiSpecificDeviceSpecification), info_.channels, paFloat32,
        ((shape.blocks - 1) * shape.block + 0.5) / shape.rate.hertz, nullptr};
    PaAlsaStreamInfo by_name{};
    if (!found.index && found.route) {
      PaAlsa_InitializeStreamInfo(&by_name);
      by_name.deviceString = found.route->pcm.c_str();
      parameters.hostApiSpecificStreamInfo = &by_name;
    }
    const auto fixed_block = static_cast<unsigned long>(shape.is_exact ? shape.block : 0);
    check_portaudio(Pa_OpenStream(&stream_, nullptr, &parameters, shape.rate.hertz, fixed_block,
                                  paDitherOff, callback, this),
                    fmt::format("open '{}' at {} Hz (--device null needs no device)", info_.name,
                                shape.rate.hertz));
    info_.rate = {static_cast<int>(std::lround(Pa_GetStreamInfo(stream_)->sampleRate))};
    info_.latency = nanoseconds(Pa_GetStreamInfo(stream_)->outputLatency);
    if (shape.server) {
      first_fill_ = FrameCount{shape.blocks} * shape.block +
                    std::max<FrameCount>(shape.server->added_frames, 0);
      steady_lead_.emplace(*shape.server, info_.latency,
                           [shape] { return survey_sound_server(shape.rate.hertz, shape.block); });
    }
  }

  ~PortAudioStream() override {
    const std::scoped_lock lock(state_.mutex);
    if (is_jack_ && started_ && Pa_IsStreamActive(stream_) != 1) {
      state_.jack_has_died = true;  // It will never call again.
    } else {
      Pa_CloseStream(stream_);
    }
  }
  PortAudioStream(const PortAudioStream&) = delete;
  PortAudioStream& operator=(const PortAudioStream&) = delete;

  [[nodiscard]] DeviceInfo info() const override { return info_; }

  [[nodiscard]] FrameCount first_fill() const override { return first_fill_; }

  /// Opening JACK again would lose the user's connections.
  [[nodiscard]] bool may_go_on() const override {
    return is_jack_ && Pa_IsStreamActive(stream_) == 1;
  }

  void start() override {
    const std::scoped_lock lock(state_.mutex);
    check_portaudio(Pa_StartStream(stream_), fmt::format("start '{}'", info_.name));
    started_ = true;
  }

  void review_latency(bool clock_jumped) override {
    if (steady_lead_ && steady_lead_->review(clock_jumped)) {
      begin_stream();
    }
  }

 private:
  /// [audio thread]
  static int callback(const void* /*input*/, void* output, unsigned long frames,
                      const PaStreamCallbackTimeInfo* times, PaStreamCallbackFlags flags,
                      void* user) {
    auto& device = *static_cast<PortAudioStream*>(user);
    DeviceTiming timing{.woke_at = daemon_now(), .underflow = (flags & paOutputUnderflow) != 0};
    if (const double lead = times->outputBufferDacTime - times->currentTime;
        times->outputBufferDacTime != 0 && std::abs(lead) < 3600) {
      timing.dac_lead = nanoseconds(lead);
    }
    if (device.steady_lead_) {
      timing.dac_lead = device.steady_lead_->in_place_of(timing.dac_lead);
    }
    auto* samples = static_cast<float*>(output);
    if (device.info_.channels == 2) {
      device.play({samples, 2 * frames}, timing, device.info_.rate);
    } else {
      device.play_mono({samples, frames}, timing);
    }
    return paContinue;
  }

  void play_mono(std::span<float> mono, DeviceTiming timing) {
    while (!mono.empty()) {
      const std::size_t frames = std::min(mono.size(), stereo_.size() / 2);
      play(std::span(stereo_).first(2 * frames), timing, info_.rate);
      for (std::size_t i = 0; i < frames; ++i) {
        mono[i] = (stereo_[2 * i] + stereo_[2 * i + 1]) / 2;
      }
      mono = mono.subspan(frames);
      timing.woke_at += nanoseconds(static_cast<double>(frames) / info_.rate.hertz);
    }
  }

  PortAudioState& state_;
  DeviceInfo info_;
  bool is_jack_;
  bool started_ = false;
  FrameCount first_fill_ = 0;
  std::vector<float> stereo_ = std::vector<float>(16'384);
  std::optional<SteadyLead> steady_lead_;
  PaStream* stream_ = nullptr;
};

}  // namespace

void check_portaudio(PaError result, std::string_view doing) {
  if (result < 0) {
    throw Error(fmt::format("cannot {}: {}", doing, Pa_GetErrorText(result)));
  }
}

std::unique_ptr<Device> open_stream(const FoundDevice& found, const DeviceRequest& request,
                                    PortAudioState& state) {
  return std::make_unique<PortAudioStream>(found, request, state);
}

}  // namespace beatd
