// RtMidi puts every JACK message at the start of a period, so a clock would jitter by a whole one.
// This port puts each on its own frame.
#include <jack/jack.h>
#include <jack/midiport.h>
#include <jack/ringbuffer.h>
#include <spdlog/spdlog.h>

#include <array>
#include <atomic>
#include <thread>
#include <utility>

#include "beatd/error.hpp"
#include "beatd/platform.hpp"
#include "beatd/words/text.hpp"
#include "bridge/midi_port.hpp"

namespace beatd::bridge {
namespace {

using JackClient = std::unique_ptr<jack_client_t, int (*)(jack_client_t*)>;

JackClient open_jack() {
  platform::silence_audio_libraries();
  return {jack_client_open("beatbridge", JackNoStartServer, nullptr), jack_client_close};
}

std::vector<std::string> midi_inputs(jack_client_t* client) {
  const std::unique_ptr<const char*, void (*)(void*)> ports(
      jack_get_ports(client, nullptr, JACK_DEFAULT_MIDI_TYPE, JackPortIsInput), jack_free);
  std::vector<std::string> names;
  for (const char* const* port = ports.get(); port != nullptr && *port != nullptr; ++port) {
    names.emplace_back(*port);
  }
  return names;
}

class JackMidiPort final : public MidiPort {
 public:
  explicit JackMidiPort(std::string peer) : peer_(std::move(peer)) {
    if (!open()) {
      throw Error("no JACK server is running");
    }
    if (!peer_.empty() && jack_port_connected(port_) == 0) {
      spdlog::warn("{}; waiting for it",
                   words::unknown_name("JACK MIDI port", peer_, midi_inputs(client_.get())));
    }
    const double period =
        1.0 * jack_get_buffer_size(client_.get()) / jack_get_sample_rate(client_.get());
    // Room for the period that is being filled, and for the latency of the port beyond it.
    delay_ = std::min<Nanoseconds>(nanoseconds(4 * period + 0.002), std::chrono::milliseconds{100});
    minder_ = std::jthread([this](const std::stop_token& stop) { mind(stop); });
  }

  ~JackMidiPort() override { std::this_thread::sleep_for(2 * delay_); }  // The last stop goes out.
  JackMidiPort(const JackMidiPort&) = delete;
  JackMidiPort& operator=(const JackMidiPort&) = delete;

  [[nodiscard]] Nanoseconds delay() const override { return delay_; }

  void send(const MidiBytes& message, ClientTime due) override {
    Queued queued{due + delay_, message.size(), {}};
    std::ranges::copy(message, queued.bytes.begin());
    if (!server_gone_ && jack_ringbuffer_write_space(queue_.get()) >= sizeof queued) {
      jack_ringbuffer_write(queue_.get(), reinterpret_cast<const char*>(&queued), sizeof queued);
    }
  }

 private:
  struct Queued {
    ClientTime leaves_at;
    std::size_t size;
    std::array<unsigned char, 16> bytes;
  };

  bool open() {
    client_.reset();
    client_ = open_jack();
    if (!client_) {
      return false;
    }
    port_ = jack_port_register(client_.get(), "out", JACK_DEFAULT_MIDI_TYPE, JackPortIsOutput, 0);
    jack_set_process_callback(
        client_.get(),
        [](jack_nframes_t frames, void* self) {
          static_cast<JackMidiPort*>(self)->fill(frames);
          return 0;
        },
        this);
    jack_on_shutdown(
        client_.get(), [](void* self) { static_cast<JackMidiPort*>(self)->server_gone_ = true; },
        this);
    clock_.emplace(SampleRate{static_cast<int>(jack_get_sample_rate(client_.get()))});
    server_gone_ = port_ == nullptr || jack_activate(client_.get()) != 0;
    if (!server_gone_) {
      connect();
    }
    return !server_gone_;
  }

  void connect() {
    for (const std::string& name :
         peer_.empty() ? std::vector<std::string>{} : midi_inputs(client_.get())) {
      if (jack_port_connected(port_) == 0 && words::lower(name).contains(words::lower(peer_))) {
        jack_connect(client_.get(), jack_port_name(port_), name.c_str());
      }
    }
    jack_latency_range_t range{};
    jack_port_get_latency_range(port_, JackPlaybackLatency, &range);
    latency_ = range.max;
  }

  /// [its own thread] Finds a server or a peer that has come back.
  void mind(const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds{200})) {
      if (server_gone_) {
        open();
      } else {
        connect();
      }
    }
  }

  /// [JACK's thread]
  void fill(jack_nframes_t frames) {
    const ClientTime start = clock_->start_of_period(ClientTime::clock::now(), frames);
    void* buffer = jack_port_get_buffer(port_, frames);
    jack_midi_clear_buffer(buffer);
    FrameCount frame = 0;
    for (Queued next{}; jack_ringbuffer_peek(queue_.get(), reinterpret_cast<char*>(&next),
                                             sizeof next) == sizeof next;) {
      const FrameCount wanted = clock_->rate.frames(next.leaves_at - start) - latency_;
      if (std::cmp_greater_equal(wanted, frames)) {
        return;
      }
      frame = std::max(frame, wanted);
      jack_midi_event_write(buffer, static_cast<jack_nframes_t>(frame), next.bytes.data(),
                            next.size);
      jack_ringbuffer_read_advance(queue_.get(), sizeof next);
    }
  }

  /// A period's callback can be late but not early, so periods start on the lower edge of those.
  struct PeriodClock {
    explicit PeriodClock(SampleRate of_server) : rate(of_server) {
      origins.fill(ClientTime::max());
    }

    ClientTime start_of_period(ClientTime woke_at, FrameCount frames) {
      const Nanoseconds elapsed = nanoseconds(static_cast<double>(played) / rate.hertz);
      origins.at(periods++ % origins.size()) = woke_at - elapsed;
      played += frames;
      return std::ranges::min(origins) + elapsed;
    }

    SampleRate rate;
    std::array<ClientTime, 16> origins{};
    std::size_t periods = 0;
    FrameCount played = 0;
  };

  std::string peer_;
  Nanoseconds delay_{};
  std::unique_ptr<jack_ringbuffer_t, void (*)(jack_ringbuffer_t*)> queue_{
      jack_ringbuffer_create(1 << 16), jack_ringbuffer_free};
  std::optional<PeriodClock> clock_;
  std::atomic<FrameCount> latency_{0};
  std::atomic<bool> server_gone_{true};
  jack_port_t* port_ = nullptr;
  JackClient client_{nullptr, jack_client_close};
  std::jthread minder_;
};

}  // namespace

std::unique_ptr<MidiPort> open_jack_midi_port(const std::string& peer) {
  return std::make_unique<JackMidiPort>(peer);
}

std::vector<std::string> jack_midi_port_names() {
  const JackClient client = open_jack();
  std::vector<std::string> names = client ? midi_inputs(client.get()) : std::vector<std::string>{};
  for (std::string& name : names) {
    name.insert(0, "jack:");
  }
  return names;
}

}  // namespace beatd::bridge
