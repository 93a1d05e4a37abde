// An outside witness: a JACK client that records when clicks leave an output. It shares no code
// with beatd. Usage: jack_listener SECONDS [PORT_PATTERN]. Prints one line of JSON.
#include <fmt/format.h>
#include <jack/jack.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <span>
#include <thread>
#include <vector>

namespace {

struct Recorder {
  jack_port_t* input = nullptr;
  std::atomic<bool> recording{false};
  std::vector<std::int64_t> wake_ups;  ///< Of each cycle, in nanoseconds.
  std::vector<std::int64_t> clicks;    ///< In frames from the first cycle.
  std::int64_t silent_frames = 0;

  static int process(jack_nframes_t frames, void* self) {
    const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
    auto& recorder = *static_cast<Recorder*>(self);
    if (!recorder.recording) {
      return 0;
    }
    auto frame = std::ssize(recorder.wake_ups) * frames;
    recorder.wake_ups.push_back(now);
    for (const float sample :
         std::span(static_cast<float*>(jack_port_get_buffer(recorder.input, frames)), frames)) {
      if (sample > 0.5F) {
        recorder.clicks.push_back(frame);
      }
      recorder.silent_frames += sample == 0 ? 1 : 0;
      ++frame;
    }
    return 0;
  }
};

}  // namespace

int main(int argc, char** argv) {
  jack_client_t* client = jack_client_open("listener", JackNoStartServer, nullptr);
  if (argc < 2 || client == nullptr) {
    return EXIT_FAILURE;
  }
  Recorder recorder;
  recorder.wake_ups.reserve(1'000'000);
  recorder.clicks.reserve(100'000);
  recorder.input = jack_port_register(client, "in", JACK_DEFAULT_AUDIO_TYPE, JackPortIsInput, 0);
  jack_set_process_callback(client, Recorder::process, &recorder);
  const char* const* sources =
      jack_get_ports(client, argc > 2 ? argv[2] : "PortAudio:out_0", nullptr, JackPortIsOutput);
  const char* const* sinks = jack_get_ports(client, ":playback_", JACK_DEFAULT_AUDIO_TYPE, 0);
  if (sources == nullptr || sinks == nullptr || jack_activate(client) != 0 ||
      jack_connect(client, *sources, jack_port_name(recorder.input)) != 0) {
    return EXIT_FAILURE;
  }
  // The connection takes some cycles to carry sound.
  std::this_thread::sleep_for(std::chrono::milliseconds{300});
  recorder.recording = true;
  std::this_thread::sleep_for(std::chrono::duration<double>(std::strtod(argv[1], nullptr)));

  jack_latency_range_t latency{};
  jack_port_get_latency_range(jack_port_by_name(client, *sinks), JackPlaybackLatency, &latency);
  recorder.recording = false;
  jack_deactivate(client);
  fmt::print(R"({{"rate":{},"period":{},"latency":{},"silent_frames":{},)"
             R"("wake_ups":[{}],"clicks":[{}]}})"
             "\n",
             jack_get_sample_rate(client), jack_get_buffer_size(client), std::uint32_t{latency.max},
             recorder.silent_frames, fmt::join(recorder.wake_ups, ","),
             fmt::join(recorder.clicks, ","));
  return jack_client_close(client);
}
