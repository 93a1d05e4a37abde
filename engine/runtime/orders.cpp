#include "runtime/orders.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "beatd/error.hpp"
#include "beatd/wire/convert.hpp"
#include "beatd/wire/display.hpp"
#include "beatd/words/topics.hpp"

namespace beatd {
namespace {

constexpr int kLargestBatch = 256;

Nanoseconds checked_duration(std::int64_t ns, std::string_view what) {
  if (ns < 0 || Nanoseconds{ns} > std::chrono::minutes{10}) {
    throw Error(fmt::format("{} must be from 0 to 10 minutes", what));
  }
  return Nanoseconds{ns};
}

action::Loop loop_action(const v1::Loop& loop) {
  return {.on = !loop.off(),
          .start = loop.has_start() ? std::optional(wire::from_proto(loop.start())) : std::nullopt,
          .end = loop.has_end() ? std::optional(wire::from_proto(loop.end())) : std::nullopt};
}

action::State state_action(const v1::StateChange& state) {
  return {
      {.name = state.name(),
       .enter =
           state.enter().empty() ? std::nullopt : std::optional(Entrance::parse(state.enter())),
       .fade = state.fade().empty() ? std::nullopt : std::optional(FadeLength::parse(state.fade())),
       .notice =
           state.notice().empty() ? std::nullopt : std::optional(parse_notice(state.notice()))}};
}

action::AddCue new_cue_action(const v1::CueEdit& cue) {
  if (cue.name().empty() || cue.name().size() > kLongestCueName || cue.duration_seconds() < 0) {
    throw Error("a cue needs a name of at most 1024 bytes, and a duration that is not negative");
  }
  return {cue.name(), cue.segment(), wire::from_proto(cue.at()),
          words::checked_song_time(cue.duration_seconds()),
          Payload(cue.payload().begin(), cue.payload().end())};
}

action::Regrid regrid_action(const v1::Regrid& regrid) {
  if (regrid.change_case() == v1::Regrid::CHANGE_NOT_SET ||
      !(std::abs(regrid.nudge_seconds()) <= 10)) {
    throw Error("a grid can be nudged by up to 10s, halved, doubled or given a downbeat");
  }
  return {static_cast<GridRepair>(regrid.change_case() - 1), regrid.nudge_seconds()};
}

Action to_action(const v1::Command& command) {
  switch (command.action_case()) {
    case v1::Command::kPlay:
      return action::Play{};
    case v1::Command::kPause:
      return action::Pause{};
    case v1::Command::kResume:
      return action::Resume{};
    case v1::Command::kStop:
      return action::Stop{};
    case v1::Command::kSeek:
      return action::Seek{wire::from_proto(command.seek())};
    case v1::Command::kLoop:
      return loop_action(command.loop());
    case v1::Command::kSpeed:
      return action::Speed{command.speed().value(),
                           checked_duration(command.speed().over_ns(), "a ramp")};
    case v1::Command::kGain:
      return action::Gain{command.gain().value(),
                          checked_duration(command.gain().over_ns(), "a fade")};
    case v1::Command::kLoad:
      return action::Load{.paused = command.load().paused()};
    case v1::Command::kRemovePlayer:
      return action::RemovePlayer{};
    case v1::Command::kState:
      return state_action(command.state());
    case v1::Command::kNext:
      return action::State{{.step = 1}};
    case v1::Command::kPrevious:
      return action::State{{.step = -1}};
    case v1::Command::kRestart:
      return action::Restart{};
    case v1::Command::kStinger:
      return action::PlayStinger{command.stinger()};
    case v1::Command::kLayer:
      return action::Layer{command.layer().name(), command.layer().value(),
                           checked_duration(command.layer().over_ns(), "a fade")};
    case v1::Command::kParameter:
      return action::SetParameter{
          command.parameter().name(), command.parameter().value(),
          command.parameter().has_over_ns()
              ? std::optional(checked_duration(command.parameter().over_ns(), "a glide"))
              : std::nullopt};
    case v1::Command::kAddCue:
      return new_cue_action(command.add_cue());
    case v1::Command::kRemoveCue:
      return action::RemoveCue{command.remove_cue().name(), command.remove_cue().segment()};
    case v1::Command::kRegrid:
      return regrid_action(command.regrid());
    case v1::Command::ACTION_NOT_SET:
      throw Error("the command has no action that this daemon knows");
    case v1::Command::kBatch:
    case v1::Command::kCancel:
    case v1::Command::kReload:
    case v1::Command::kLatencyNs:
    case v1::Command::kClick:
    case v1::Command::kDevice:
    case v1::Command::kQuit:
      break;
  }
  throw Error("a batch cannot hold batch, cancel, reload, latency, click, device or quit");
}

void set_timing(const v1::When& when, const std::string& player, const ClockMap& clock,
                Order& order) {
  order.timed_by_user = !when.at().empty();
  order.boundary = order.timed_by_user ? words::parse_boundary(when.at()) : std::nullopt;
  if (order.boundary) {
    order.boundary->player = when.on_player().empty() ? player : when.on_player();
  } else if (!when.on_player().empty()) {
    throw Error("--on needs a boundary to wait for, such as --at bar");
  }
  order.delay = checked_duration(when.delay_ns(), "a delay");
  if (when.heard_at_ns() > 0) {
    order.not_before = clock.frame_at(wire::daemon_time(when.heard_at_ns())).nearest();
  }
}

}  // namespace

bool is_daemon_command(const v1::Command& command) {
  return command.has_latency_ns() || command.has_click() || command.has_device() ||
         command.has_quit();
}

Order to_order(v1::Command command, const ClockMap& clock, const CommandContext& context) {
  Order order{.steps = {}, .summary = wire::describe(command), .old_ids = context.ids};
  const std::string player(command.player().empty() ? words::kDefaultPlayer : command.player());
  set_timing(command.when(), player, clock, order);
  if (command.has_cancel()) {
    order.cancels = command.cancel();
  } else if (command.has_reload()) {
    order.steps.push_back({action::Reload{}, player});
  } else if (!command.has_batch()) {
    order.steps.push_back({to_action(command), player});
  } else if (const int size = command.batch().commands_size(); size == 0 || size > kLargestBatch) {
    throw Error("a batch must hold from 1 to 256 commands");
  }
  for (const v1::Command& inner : command.batch().commands()) {
    if (inner.has_when()) {
      throw Error("say when for the whole batch, not for a command in it");
    }
    order.steps.push_back({to_action(inner), inner.player().empty() ? player : inner.player()});
  }
  order.original =
      std::make_shared<const OriginalCommand>(OriginalCommand{std::move(command), context});
  return order;
}

Nanoseconds checked_latency(Nanoseconds latency) {
  if (latency < -std::chrono::seconds{1} || latency > std::chrono::seconds{5}) {
    throw Error("the extra latency must be from -1s to 5s");
  }
  return latency;
}

}  // namespace beatd
