#include "bridge/midi.hpp"

#include "beatd/words/text.hpp"

namespace beatd::bridge {
namespace {

using namespace std::chrono_literals;
using SendMidi = std::function<void(ClientTime due, MidiBytes message)>;

MidiBytes midi_bytes(std::initializer_list<std::int64_t> values) {
  return {values.begin(), values.end()};
}

/// 24 pulses to the quarter note. A follower can only be put on a sixteenth, so after any jump it
/// is stopped until the next of those.
class MidiClock {
 public:
  explicit MidiClock(SendMidi send) : send_(std::move(send)) {}

  void pulse(std::int64_t index, ClientTime due) {
    constexpr std::int64_t kPulsesInSixteenth = 6;
    constexpr std::int64_t kPositions = 16'384;
    // The standard asks for a millisecond between a start and its first pulse.
    const ClientTime before = std::max(due - 2ms, last_pulse_);
    if (next_ != index) {
      stop(before);
    }
    if (!next_ && index >= 0 && index % kPulsesInSixteenth == 0) {
      const std::int64_t position = index / kPulsesInSixteenth % kPositions;
      send_(before, midi_bytes({0xF2, position & 0x7F, position >> 7}));
      send_(before, midi_bytes({index == 0 ? 0xFA : 0xFB}));
      next_ = index;
    }
    next_ = next_ ? std::optional(index + 1) : std::nullopt;
    last_pulse_ = std::max(due, last_pulse_);
    send_(last_pulse_, {0xF8});
  }

  void stop(ClientTime due) {
    if (std::exchange(next_, std::nullopt)) {
      send_(last_pulse_ = std::max(due, last_pulse_), {0xFC});
    }
  }

 private:
  SendMidi send_;
  std::optional<std::int64_t> next_;  ///< Empty while the follower is stopped.
  ClientTime last_pulse_;
};

/// Four quarter-frame messages to a frame, and the whole time at once after a jump.
class MidiTimecode {
 public:
  MidiTimecode(const MidiSettings& settings, Cueing& cueing, SendMidi send)
      : rate_(*settings.timecode),
        start_(settings.timecode_start),
        player_(settings.player),
        cueing_(cueing),
        send_(std::move(send)) {
    step();
  }

 private:
  void step() {
    const ClientTime soon = cueing_.music.now() + kPreparation;
    const auto position = cueing_.music.position_at(soon, player_);
    const Nanoseconds rest =
        position && !position->segment.empty() ? follow(*position, soon) : 20ms;
    cueing_.agenda.add(soon - kPreparation + rest, [this] { step(); }, Agenda::Timing::rough);
  }

  /// Returns how long there is nothing to do.
  Nanoseconds follow(const Position& position, ClientTime time) {
    const double per_second = 4 * rate_.per_second();
    const double piece = (position.seconds + start_) * per_second;
    const double shift = position.seconds - position.elapsed_seconds;
    const bool playing = position.state == PlayState::playing;
    const bool jumped = !shift_ || std::abs(shift - *shift_) > 1e-4;
    if (jumped || playing != playing_ || (playing && piece > static_cast<double>(next_ + 4))) {
      const auto [hours, minutes, seconds, frames] =
          rate_.digits(static_cast<std::int64_t>(piece / 4 + 1e-6));
      send_(time, midi_bytes({0xF0, 0x7F, 0x7F, 0x01, 0x01, rate_.code << 5 | hours, minutes,
                              seconds, frames, 0xF7}));
      next_ = 8 * std::llround(std::ceil(piece / 8 - 1e-6));
    }
    shift_ = shift;
    playing_ = playing;
    const Nanoseconds until =
        nanoseconds((static_cast<double>(next_) - piece) / per_second / position.speed);
    if (!playing || until > 1ms) {
      return playing ? std::min<Nanoseconds>(until, 10ms) : 10ms;
    }
    // Eight pieces tell the time at which the first of them was sent, low digits first.
    const auto part = static_cast<std::size_t>(next_ % 8);
    const int digit =
        rate_.digits(next_ / 8 * 2).at(3 - part / 2) | (part >= 6 ? rate_.code << 5 : 0);
    send_(time + until,
          midi_bytes({0xF1, next_ % 8 << 4 | (part % 2 == 0 ? digit & 0xF : digit >> 4)}));
    ++next_;
    return std::max<Nanoseconds>(until + nanoseconds(1 / per_second / position.speed), 100us);
  }

  TimecodeRate rate_;
  double start_;
  std::string player_;
  Cueing& cueing_;
  SendMidi send_;
  std::int64_t next_ = 0;        ///< In quarter frames.
  std::optional<double> shift_;  ///< Song time less time played, which only a jump changes.
  bool playing_ = false;
};

std::optional<int> payload_number(const Event& event, const char* key, int lowest, int highest) {
  const auto number = words::to_number(text_of(field_of(event, std::string("payload.") + key)));
  return number && *number >= lowest && *number <= highest
             ? std::optional(static_cast<int>(*number))
             : std::nullopt;
}

class MidiOutput final : public Output {
 public:
  MidiOutput(const MidiSettings& settings, Cueing& cueing, std::shared_ptr<MidiPort> port)
      : cueing_(cueing), port_(std::move(port)), clock_(scheduler()) {
    const std::string player = settings.player + "/";
    if (settings.clock) {
      cueing.on("grid/64t/" + player,
                [this](const Event& pulse, ClientTime due) { clock_.pulse(pulse.index, due); });
      cueing.on("segment/" + player + "end/",
                [this](const Event& /*end*/, ClientTime due) { clock_.stop(due); });
      cueing.on("segment/" + player + "entry/", [this](const Event& entry, ClientTime due) {
        if (entry.position.bpm == 0) {
          clock_.stop(due);
        }
      });
      cueing.on("transport/" + player, [this](const Event& change, ClientTime due) {
        if (change.position.state != PlayState::playing) {
          clock_.stop(due);
        }
      });
    }
    cueing.on("transport/" + player, [this](const Event& change, ClientTime due) {
      if (change.position.state == PlayState::paused) {  // Or a synthesiser would drone on.
        cueing_.agenda.add(due, [this] { cueing_.release_all(); });
      }
    });
    if (settings.timecode) {
      timecode_.emplace(settings, cueing, scheduler());
    }
    for (const MidiRoute& route : settings.routes) {
      cueing.on_button(route.topic_for(settings), route.hold,
                       [this, route](const Event& event) { return note_for(route, event); });
    }
  }

  void fall_silent() override {
    clock_.stop(cueing_.music.now());
    cueing_.agenda.run_due(cueing_.music.now() + kPreparation);
  }

 private:
  SendMidi scheduler() {
    return [this](ClientTime due, MidiBytes message) {
      cueing_.agenda.add(
          due, sender(std::move(message)),
          port_->delay() == Nanoseconds{} ? Agenda::Timing::precise : Agenda::Timing::rough);
    };
  }

  Task sender(MidiBytes message) {
    return [this, message = std::move(message)] { port_->send(message, cueing_.agenda.due()); };
  }

  std::optional<Cueing::Button> note_for(const MidiRoute& route, const Event& event) {
    auto note = route.note ? route.note : payload_number(event, "note", 0, 127);
    if (note = note ? note : payload_number(event, "pitch", 0, 127); !note) {
      return std::nullopt;
    }
    const int channel =
        route.channel.value_or(payload_number(event, "channel", 1, 16).value_or(1)) - 1;
    const int velocity =
        route.velocity.value_or(payload_number(event, "velocity", 1, 127).value_or(127));
    return Cueing::Button{std::to_string(channel << 7 | *note),
                          sender(midi_bytes({0x90 | channel, *note, velocity})),
                          sender(midi_bytes({0x80 | channel, *note, 0}))};
  }

  Cueing& cueing_;
  std::shared_ptr<MidiPort> port_;
  MidiClock clock_;
  std::optional<MidiTimecode> timecode_;
};

}  // namespace

std::unique_ptr<Output> midi_output(const MidiSettings& settings, Cueing& cueing,
                                    std::shared_ptr<MidiPort> port) {
  return std::make_unique<MidiOutput>(settings, cueing, std::move(port));
}

}  // namespace beatd::bridge
