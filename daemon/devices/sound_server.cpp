#include "devices/sound_server.hpp"

#include <pulse/pulseaudio.h>

#include <bit>
#include <filesystem>
#include <thread>

#include "devices/device.hpp"

namespace beatd {
namespace {

using namespace std::chrono_literals;

/// An idle sink of PulseAudio can sleep for 2 s.
constexpr auto kSurveyPatience = 3s;
constexpr auto kAskEvery = 250us;
constexpr int kFrameBytes = 2 * sizeof(std::int16_t);

/// One connection to the server, driven from the calling thread.
class Survey {
 public:
  Survey() {
    // The name that ALSA's plug-in gives, so that the server sends both to the same sink.
    const std::string program = std::filesystem::path(platform::own_program()).filename();
    context_.reset(pa_context_new(pa_mainloop_get_api(loop_.get()),
                                  ("ALSA plug-in [" + program + "]").c_str()));
  }

  std::optional<SoundServer> run(int rate, int block) {
    if (!context_ ||
        pa_context_connect(context_.get(), nullptr, PA_CONTEXT_NOAUTOSPAWN, nullptr) < 0 ||
        !wait_until([&] { return pa_context_get_state(context_.get()) == PA_CONTEXT_READY; }) ||
        !read_rate()) {
      return std::nullopt;
    }
    server_.rate.hertz = rate > 0 ? rate : server_.rate.hertz;
    return play_silence(block > 0 ? block : usual_block(server_.rate)) && watch_a_cycle()
               ? std::optional(server_)
               : std::nullopt;
  }

 private:
  template <class Holds>
  bool wait_until(Holds holds) {
    while (!holds()) {
      const auto left = std::chrono::ceil<std::chrono::microseconds>(limit_ - daemon_now());
      if (left <= 0us || !PA_CONTEXT_IS_GOOD(pa_context_get_state(context_.get())) ||
          pa_mainloop_prepare(loop_.get(), static_cast<int>(left.count())) < 0 ||
          pa_mainloop_poll(loop_.get()) < 0 || pa_mainloop_dispatch(loop_.get()) < 0) {
        return false;
      }
    }
    return true;
  }

  bool finish(pa_operation* operation) {
    const std::unique_ptr<pa_operation, void (*)(pa_operation*)> held(operation,
                                                                      pa_operation_unref);
    return held &&
           wait_until([&] { return pa_operation_get_state(operation) != PA_OPERATION_RUNNING; }) &&
           pa_operation_get_state(operation) == PA_OPERATION_DONE;
  }

  /// PipeWire mixes at the rate of its graph, and PulseAudio at that of the sink.
  bool read_rate() {
    const auto take_server = [](pa_context* /*context*/, const pa_server_info* info, void* out) {
      if (info != nullptr) {
        *static_cast<SoundServer*>(out) = {std::string_view(info->server_name).contains("PipeWire"),
                                           {static_cast<int>(info->sample_spec.rate)}};
      }
    };
    const auto take_sink = [](pa_context* /*context*/, const pa_sink_info* info, int /*end*/,
                              void* out) {
      if (info != nullptr) {
        static_cast<SoundServer*>(out)->rate = {static_cast<int>(info->sample_spec.rate)};
      }
    };
    return finish(pa_context_get_server_info(context_.get(), take_server, &server_)) &&
           (server_.is_pipewire || finish(pa_context_get_sink_info_by_name(
                                       context_.get(), "@DEFAULT_SINK@", take_sink, &server_)));
  }

  bool play_silence(int block) {
    const pa_sample_spec format{PA_SAMPLE_S16NE, static_cast<std::uint32_t>(server_.rate.hertz), 2};
    const std::vector<char> silence(static_cast<std::size_t>(server_.rate.hertz) * kFrameBytes);
    const auto bytes = static_cast<std::uint32_t>(block * kFrameBytes);
    const pa_buffer_attr buffer{.maxlength = UINT32_MAX,
                                .tlength = kPulseBlocks * bytes,
                                .prebuf = bytes,
                                .minreq = bytes,
                                .fragsize = bytes};
    stream_.reset(pa_stream_new(context_.get(), "beatd measures the latency", &format, nullptr));
    pa_stream* stream = stream_.get();
    if (stream == nullptr ||
        pa_stream_connect_playback(stream, nullptr, &buffer, PA_STREAM_EARLY_REQUESTS, nullptr,
                                   nullptr) != 0 ||
        !wait_until([&] { return pa_stream_get_state(stream) != PA_STREAM_CREATING; }) ||
        pa_stream_write(stream, silence.data(), silence.size(), nullptr, 0, PA_SEEK_RELATIVE) !=
            0) {
      return false;
    }
    if (const pa_buffer_attr* granted = pa_stream_get_buffer_attr(stream); !server_.is_pipewire) {
      const std::int64_t queued = std::int64_t{granted->tlength} - std::max(granted->minreq, bytes);
      server_.added_frames = (queued - (buffer.tlength - bytes)) / kFrameBytes;
    }
    return true;
  }

  /// Asks again and again how much has been taken, until it sees one step closely.
  bool watch_a_cycle() {
    std::int64_t taken = 0;
    for (DaemonTime asked_before = daemon_now();; std::this_thread::sleep_for(kAskEvery)) {
      const DaemonTime asked = daemon_now();
      if (!finish(pa_stream_update_timing_info(stream_.get(), nullptr, nullptr))) {
        return false;
      }
      const pa_timing_info* timing = pa_stream_get_timing_info(stream_.get());
      if (timing == nullptr) {
        return false;
      }
      const Nanoseconds blind = daemon_now() - std::exchange(asked_before, asked);
      const std::int64_t before = std::exchange(taken, timing->read_index);
      server_.cycle = (taken - before) / kFrameBytes;
      const auto cycle = nanoseconds(static_cast<double>(server_.cycle) / server_.rate.hertz);
      server_.delay = std::chrono::microseconds{timing->sink_usec};
      // PipeWire gives the delay as of the cycle's start. A longer blind time could hide two steps.
      if (server_.is_pipewire && blind < cycle / 3) {
        return true;
      }
      // PulseAudio gives it as of now, for the cycle's end. Its first step may be a rewind.
      if (before > 0 && blind < cycle / 8) {
        server_.delay += blind / 2 - cycle;
        return true;
      }
    }
  }

  const DaemonTime limit_ = daemon_now() + kSurveyPatience;
  SoundServer server_;
  std::unique_ptr<pa_mainloop, void (*)(pa_mainloop*)> loop_{pa_mainloop_new(), pa_mainloop_free};
  std::unique_ptr<pa_context, void (*)(pa_context*)> context_{nullptr, [](pa_context* context) {
                                                                pa_context_disconnect(context);
                                                                pa_context_unref(context);
                                                              }};
  std::unique_ptr<pa_stream, void (*)(pa_stream*)> stream_{nullptr, pa_stream_unref};
};

}  // namespace

int usual_block(SampleRate rate) {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(rate.hertz / 100)));
}

std::optional<SoundServer> survey_sound_server(int rate, int block) {
  return Survey().run(rate, block);
}

}  // namespace beatd
