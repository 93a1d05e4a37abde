#include "server/commander.hpp"

#include <spdlog/spdlog.h>

#include <random>

#include "beatd/wire/convert.hpp"

namespace beatd {
namespace {

using namespace std::chrono_literals;

/// The callback cannot signal, so its answer is polled for.
constexpr auto kBusyPoll = 1ms;
constexpr auto kIdlePoll = 100ms;
constexpr std::size_t kMaxQueued = 1024;

std::string new_run_id() {
  std::random_device random;
  return fmt::format("{:08x}{:04x}", random(), random() & 0xFFFFU);
}

}  // namespace

Commander::Commander(Renderer& renderer, LiveState& state, SampleRate rate, Nanoseconds declick,
                     std::function<void()> on_change)
    : renderer_(renderer),
      state_(state),
      on_change_(std::move(on_change)),
      engine_(renderer, rate, declick, new_run_id(), Decoding::in_background,
              {.on_plan =
                   [this](std::shared_ptr<const Plan> plan) {
                     state_.set_plan(std::move(plan), engine_.conductor());
                     on_change_();
                   },
               .on_warning = [](const std::string& warning) { spdlog::warn(warning); }}),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Commander::post(v1::Command command, CommandContext terms, Answer answer) {
  {
    const std::scoped_lock lock(mutex_);
    inbox_.push_back({std::move(command), std::move(terms), std::move(answer)});
  }
  posted_.notify_one();
}

void Commander::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    engine_.collect();
    while (!in_order_.empty() && start(in_order_.front())) {
      in_order_.pop_front();
    }
    engine_.propose();
    if (!state_.device_running()) {
      renderer_.stand_in();
    }

    const bool busy = engine_.busy() || !in_order_.empty();
    std::unique_lock lock(mutex_);
    posted_.wait_for(lock, stop, busy ? kBusyPoll : kIdlePoll, [&] { return !inbox_.empty(); });
    auto arrived = std::exchange(inbox_, {});
    lock.unlock();
    for (Posted& posted : arrived) {
      if (in_order_.size() < kMaxQueued) {
        in_order_.push_back(std::move(posted));
      } else {
        posted.answer(reply_to(Error("1024 commands are already queued"), {}));
      }
    }
  }
}

bool Commander::start(Posted& posted) {
  try {
    if (is_daemon_command(posted.command)) {
      run_daemon_command(posted.command);
      posted.answer(
          reply_to(Receipt{0, state_.timeline().clock.frame_at(daemon_now()).ceil()}, {}));
      return true;
    }
    if (!posted.opening.valid()) {
      posted.opening =
          std::async(opens_files(posted.command) ? std::launch::async : std::launch::deferred,
                     prepare, posted.command, state_.timeline().clock, Decoding::in_background,
                     engine_.repertoires(), posted.terms);
    }
    if (posted.opening.wait_for(0s) == std::future_status::timeout) {
      return false;
    }
    Prepared prepared = posted.opening.get();
    engine_.submit({std::move(prepared.order),
                    [this, answer = posted.answer, warnings = prepared.warnings](
                        const auto& outcome) { answer(reply_to(outcome, warnings)); }});
  } catch (const std::exception& error) {
    posted.answer(reply_to(Error(error.what()), {}));
  }
  return true;
}

void Commander::run_daemon_command(const v1::Command& command) {
  if (command.has_when()) {
    throw Error("latency, click and quit act at once; they cannot wait for a boundary");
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
}

v1::Reply Commander::reply_to(const Outcome& outcome, const std::vector<std::string>& warnings) {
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
  for (const std::string& warning : warnings) {
    spdlog::warn(warning);
    receipt.add_warnings(warning);
  }
  return reply;
}

}  // namespace beatd
