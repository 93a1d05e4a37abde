#include "server/commander.hpp"

#include <spdlog/spdlog.h>

#include <random>

#include "beatd/wire/convert.hpp"

namespace beatd {
namespace {

std::string new_run_id() {
  std::random_device random;
  return fmt::format("{:08x}{:04x}", random(), random() & 0xFFFFU);
}

}  // namespace

Commander::Commander(Renderer& renderer, LiveState& state, Output& output, Nanoseconds declick,
                     std::function<void()> on_change)
    : state_(state),
      output_(output),
      on_change_(std::move(on_change)),
      engine_(renderer,
              {output.state().playing.rate, declick, new_run_id(), Decoding::in_background},
              {.on_plan =
                   [this](std::shared_ptr<const Plan> plan) {
                     engine_.retire(state_.set_plan(std::move(plan), engine_.conductor()));
                     on_change_();
                   },
               .on_warning = [](const std::string& warning) { spdlog::warn(warning); },
               .on_silences =
                   [this](const SilenceCauses& causes) {
                     state_.set_silences(causes);
                     on_change_();
                   }}),
      thread_(engine_, renderer, [&state] { return state.device_running(); }) {}

void Commander::post(v1::Command command, CommandContext context, Answer answer) {
  thread_.post([this, command = std::move(command), context = std::move(context),
                answer = std::move(answer)](Engine& engine) {
    if (is_daemon_command(command)) {
      run_daemon_command(command, answer);
    } else {
      const auto watched = on_accepted_ ? std::optional(command) : std::nullopt;
      engine.submit(command, state_.timeline().clock, context,
                    [this, answer, watched](const Outcome& outcome) {
                      if (watched && on_accepted_ && std::holds_alternative<Receipt>(outcome)) {
                        on_accepted_(*watched);
                      }
                      answer(reply_to(outcome));
                    });
    }
  });
}

void Commander::watch_accepted(std::function<void(const v1::Command&)> watcher) {
  thread_.post(
      [this, watcher = std::move(watcher)](Engine& /*engine*/) { on_accepted_ = watcher; });
}

void Commander::run_daemon_command(const v1::Command& command, const Answer& answer) try {
  if (command.has_when()) {
    throw Error("latency, click, device and quit act at once; they cannot wait for a boundary");
  }
  const auto finish = [this, answer](const std::optional<Error>& error) {
    const Receipt receipt{0, state_.timeline().clock.frame_at(daemon_now()).ceil()};
    answer(reply_to(error ? Outcome{*error} : Outcome{receipt}));
  };
  if (command.has_device()) {
    output_.change(command.device(), finish);
    return;
  }
  if (command.has_latency_ns()) {
    state_.set_extra_latency(checked_latency(Nanoseconds{command.latency_ns()}));
    on_change_();
  } else if (command.has_click()) {
    engine_.set_click(command.click());
    clicks_ = command.click();
  } else {
    quit_requested_ = true;
  }
  finish(std::nullopt);
} catch (const Error& error) {
  answer(reply_to(error));
}

v1::Reply Commander::reply_to(const Outcome& outcome) const {
  v1::Reply reply;
  if (const auto* error = std::get_if<Error>(&outcome)) {
    reply.set_error(error->what());
    return reply;
  }
  const auto& accepted = std::get<Receipt>(outcome);
  v1::Receipt& receipt = *reply.mutable_receipt();
  receipt.set_id(accepted.id);
  receipt.set_held(!accepted.frame);
  if (accepted.frame) {
    receipt.set_frame(accepted.frame->index);
    receipt.set_heard_at_ns(wire::to_ns(state_.timeline().clock.time_of(*accepted.frame)));
  }
  for (const std::string& warning : accepted.warnings) {
    spdlog::warn(warning);
    receipt.add_warnings(warning);
  }
  return reply;
}

}  // namespace beatd
