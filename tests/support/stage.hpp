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

inline v1::Command parse(std::string_view command) {
  return wire::parse_command(words::split_words(command));
}

/// The engine on virtual time, driven in beatctl's words.
class Stage {
 public:
  explicit Stage(VirtualDevice::Options options = {.declick = {}})
      : rate_(options.rate),
        device_(options,
                {[this](Frame /*first*/, std::span<const float> stereo) { keep_audio(stereo); },
                 [this](const Feeds::Message& message) { keep_event(message); },
                 [this](const std::string& warning) { warnings.push_back(warning); }}) {}

  /// The announcements and revisions of a topic, from now on.
  const Log& watch(const std::string& topic) {
    device_.subscribe(topic);
    const std::string revised = topic.starts_with("lead/") ? "revised" + topic.substr(4) : topic;
    return watches_.emplace_back(Watch{topic, revised, {}}).log;
  }

  void give(Order order) { device_.engine().submit(std::move(order), keep_outcome()); }
  void give(v1::Command command, const CommandContext& context = {}) {
    device_.submit(std::move(command), keep_outcome(), context);
  }
  void load(const std::shared_ptr<const Segment>& segment, bool loop = false) {
    give({.steps = {{action::Load{show_of(segment, loop)}}}});
  }
  /// Files are read at once, so a test may then change them.
  void say(std::string_view command) {
    said_.emplace_back(device_.now().index, command);
    give(parse(command));
    if (command.starts_with("load") || command.starts_with("reload")) {
      device_.take_commands();
    }
  }
  /// Why a command is refused; empty if it is not.
  std::string refusal_of(std::string_view command, const CommandContext& context = {}) {
    std::string cause;
    device_.submit(
        parse(command),
        [&](const Outcome& outcome) {
          const auto* error = std::get_if<Error>(&outcome);
          cause = error != nullptr ? error->what() : "";
        },
        context);
    device_.take_commands();
    return cause;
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
  [[nodiscard]] const PlayerModel& player(const std::string& name = "main") const {
    return device_.conductor().players().at(name);
  }

  bool keeps_audio = true;
  std::vector<float> audio;  ///< The left channel.
  std::vector<float> right;
  std::vector<Receipt> receipts;
  std::vector<std::string> errors;
  std::vector<std::string> warnings;

 private:
  struct Watch {
    std::string topic;
    std::string revised;
    Log log;
  };

  void keep_audio(std::span<const float> stereo) {
    for (std::size_t i = 0; keeps_audio && i < stereo.size(); i += 2) {
      audio.push_back(stereo[i]);
      right.push_back(stereo[i + 1]);
    }
  }
  void keep_event(const Feeds::Message& message) {
    for (Watch& each : watches_) {
      if (message.event.topic().starts_with(each.topic) ||
          message.event.topic().starts_with(each.revised)) {
        each.log.push_back(message.source);
      }
    }
  }
  Engine::Done keep_outcome() {
    return [this](const Outcome& outcome) {
      if (const auto* error = std::get_if<Error>(&outcome)) {
        errors.emplace_back(error->what());
      } else {
        receipts.push_back(std::get<Receipt>(outcome));
      }
    };
  }

  SampleRate rate_;
  std::vector<std::pair<FrameCount, std::string>> said_;
  std::deque<Watch> watches_;
  VirtualDevice device_;
};

}  // namespace beatd::test
