#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <deque>

#include "beatd/wire/commands.hpp"
#include "beatd/words/text.hpp"
#include "beatd/words/topics.hpp"
#include "runtime/orders.hpp"
#include "runtime/virtual_device.hpp"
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

/// Each event that was heard was announced once, and last announced for its frame; every other
/// announcement was cancelled.
inline void expect_promises_kept(const Log& told, const Log& heard) {
  std::map<std::string, FrameCount> promised;
  for (const Dispatch& each : told) {
    const Event& event = each.event;
    ASSERT_EQ(promised.contains(event.id), event.revision != Revision::none) << event.id;
    promised[event.id] = event.revision == Revision::held ? -1 : event.frame.index;
    if (event.revision == Revision::cancelled) {
      promised.erase(event.id);
    }
  }
  for (const Dispatch& each : heard) {
    const auto promise = promised.extract(each.event.id);
    EXPECT_EQ(promise ? promise.mapped() : -2, each.event.frame.index) << each.event.id;
  }
  EXPECT_THAT(promised, IsEmpty());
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
    const words::Topic parsed = words::parse_topic(topic);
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
    said_.emplace_back(device_.now().index, command);
    give(prepare(wire::parse_command(words::split_words(command)), timeline().clock,
                 Decoding::to_the_end, device_.repertoires())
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
  /// The last commands up to a frame, to explain a failure there.
  [[nodiscard]] std::string story(FrameCount frame) const {
    std::string text;
    const auto end =
        std::ranges::upper_bound(said_, frame, {}, &decltype(said_)::value_type::first);
    for (auto each = end - std::min<FrameCount>(5, end - said_.begin()); each != end; ++each) {
      text += fmt::format("{} {}; ", each->first - frame, each->second);
    }
    return text;
  }
  VirtualDevice& device() { return device_; }

  bool keeps_audio = true;
  std::vector<float> audio;
  std::vector<Receipt> receipts;
  std::vector<std::string> errors;

 private:
  SampleRate rate_;
  std::vector<std::pair<FrameCount, std::string>> said_;
  std::deque<Log> logs_;
  VirtualDevice device_;
};

}  // namespace beatd::test
