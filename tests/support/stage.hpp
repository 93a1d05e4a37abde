#pragma once

#include <gmock/gmock.h>

#include <deque>

#include "beatd/wire/commands.hpp"
#include "beatd/wire/text.hpp"
#include "beatd/wire/topics.hpp"
#include "engine/orders.hpp"
#include "engine/virtual_device.hpp"
#include "support/music.hpp"

namespace beatd::test {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Log = std::vector<Dispatch>;

inline double seconds_of(DaemonTime time) { return to_seconds(time.time_since_epoch()); }
inline DaemonTime at(double seconds) { return DaemonTime{nanoseconds(seconds)}; }

inline std::vector<FrameCount> frames_of(const Log& log) {
  std::vector<FrameCount> frames;
  for (const Dispatch& each : log) {
    frames.push_back(each.event.frame.index);
  }
  return frames;
}

/// The message of the Error that a call throws; empty if it throws none.
template <class Call>
std::string error_of(Call call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

/// The engine on virtual time, driven in beatctl's words. It keeps the left channel.
class Stage {
 public:
  explicit Stage(VirtualDevice::Options options = {.declick = {}})
      : rate_(options.rate),
        device_(options,
                {.on_audio =
                     [this](Frame /*first*/, std::span<const float> stereo) {
                       for (std::size_t i = 0; keeps_audio && i < stereo.size(); i += 2) {
                         audio.push_back(stereo[i]);
                       }
                     },
                 .on_event = [this](std::size_t watch,
                                    const Dispatch& event) { logs_[watch].push_back(event); }}) {}

  /// The announcements and revisions of a topic, from now on.
  const Log& watch(std::string_view topic) {
    const wire::Topic parsed = wire::parse_topic(topic);
    device_.watch(parsed.selector, parsed.lead);
    return logs_.emplace_back();
  }

  void give(Order order) {
    device_.submit({std::move(order), [this](const Outcome& outcome) {
                      if (const auto* error = std::get_if<Error>(&outcome)) {
                        errors.emplace_back(error->what());
                      } else {
                        receipts.push_back(std::get<Receipt>(outcome));
                      }
                    }});
  }
  void load(std::shared_ptr<const Segment> segment, bool loop = false) {
    give({.steps = {{action::Load{std::move(segment), {.on = loop}}}}});
  }
  void say(std::string_view command) {
    give(prepare(wire::parse_command(wire::split_words(command)), timeline().clock,
                 Decoding::to_the_end)
             .order);
  }
  void say_at(double seconds, std::string_view command) {
    run_to(seconds);
    say(command);
  }
  void run_to(double seconds) { device_.run_to(Frame{rate_.frames(Seconds{seconds})}); }

  [[nodiscard]] const Timeline& timeline() const { return device_.timeline(); }
  [[nodiscard]] Position position() const {
    return position_at(timeline().plan->players.front(), device_.now());
  }
  VirtualDevice& device() { return device_; }

  bool keeps_audio = true;
  std::vector<float> audio;
  std::vector<Receipt> receipts;
  std::vector<std::string> errors;

 private:
  SampleRate rate_;
  std::deque<Log> logs_;
  VirtualDevice device_;
};

}  // namespace beatd::test
