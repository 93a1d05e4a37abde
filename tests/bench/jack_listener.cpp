// An outside witness: a JACK client that records when clicks leave an output. It shares no code
// with beatd. Usage: jack_listener SECONDS [PORT]. Prints one line of JSON.
#include <fmt/format.h>
#include <jack/jack.h>

#include <chrono>
#include <cstdlib>
#include <span>
#include <thread>
#include <vector>

namespace {

struct Recorder {
  jack_port_t* input = nullptr;
  std::vector<std::int64_t> wake_ups;  ///< Of each cycle, in nanoseconds.
  std::vector<std::int64_t> clicks;    ///< In frames from the first cycle.

  static int process(jack_nframes_t frames, void* self) {
    const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
    auto& recorder = *static_cast<Recorder*>(self);
    auto frame = std::ssize(recorder.wake_ups) * frames;
    recorder.wake_ups.push_back(now);
    for (const float sample :
         std::span(static_cast<float*>(jack_port_get_buffer(recorder.input, frames)), frames)) {
      if (sample > 0.5F) {
        recorder.clicks.push_back(frame);
      }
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
  if (jack_activate(client) != 0 ||
      jack_connect(client, argc > 2 ? argv[2] : "PortAudio:out_0", "listener:in") != 0) {
    return EXIT_FAILURE;
  }
  std::this_thread::sleep_for(std::chrono::duration<double>(std::strtod(argv[1], nullptr)));

  jack_latency_range_t latency{};
  jack_port_get_latency_range(jack_port_by_name(client, "system:playback_1"), JackPlaybackLatency,
                              &latency);
  jack_deactivate(client);
  fmt::print(R"({{"rate":{},"period":{},"latency":{},"wake_ups":[{}],"clicks":[{}]}})"
             "\n",
             jack_get_sample_rate(client), jack_get_buffer_size(client), std::uint32_t{latency.max},
             fmt::join(recorder.wake_ups, ","), fmt::join(recorder.clicks, ","));
  return jack_client_close(client);
}
