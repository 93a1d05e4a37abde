#include "server/live_state.hpp"

#include "beatd/wire/convert.hpp"

namespace beatd {
namespace {

using namespace std::chrono_literals;

/// A busy machine can hold a callback back for a good while, but not for this long.
constexpr Nanoseconds kDevicePatience = 180ms;

}  // namespace

LiveState::LiveState(Renderer& renderer, DeviceInfo device, Nanoseconds extra_latency)
    : renderer_(renderer),
      device_(std::move(device)),
      clock_(device_.rate, device_.latency, extra_latency) {}

std::unique_lock<std::mutex> LiveState::lock_and_update() {
  std::unique_lock lock(mutex_);
  while (const auto report = renderer_.take_report()) {
    clock_.observe(*report);
    latest_ = *report;
  }
  return lock;
}

bool LiveState::is_running() const {
  if (!clock_.running()) {
    return true;
  }
  const DaemonTime now = daemon_now();
  // A device with a deep buffer may fill it in one burst, and then rest.
  const Nanoseconds buffered =
      clock_.device_latency() +
      nanoseconds(static_cast<double>(latest_.frames) / device_.rate.hertz);
  const DaemonTime runs_dry = clock_.map().time_of(first_unrendered()) - clock_.extra_latency();
  return now - latest_.woke_at < std::max(kDevicePatience, buffered + 50ms) &&
         now - runs_dry < kDevicePatience;
}

ExactFrame LiveState::heard_frame() const {
  return is_running() ? clock_.map().frame_at(daemon_now()) : first_unrendered();
}

bool LiveState::ready() {
  const auto lock = lock_and_update();
  return plan_ && clock_.running();
}

LiveState::Present LiveState::present() {
  const auto lock = lock_and_update();
  // A negative latency is the user's wish for events ahead of the driver's times.
  Present now{
      {plan_, clock_.map()},
      is_running(),
      clock_.map().time_of(first_unrendered()) - std::min(clock_.extra_latency(), Nanoseconds{})};
  if (auto& lines = now.timeline.clock.lines; !now.device_running) {
    const ClockLine halt{first_unrendered(), std::max(now.rendered_until, daemon_now() + 10ms),
                         lines.back().ns_per_frame};
    std::erase_if(lines, [&](const ClockLine& line) { return line.first >= halt.first; });
    lines.push_back(halt);
  }
  return now;
}

bool LiveState::device_running() {
  const auto lock = lock_and_update();
  return is_running();
}

Conductor LiveState::conductor() {
  std::unique_lock lock = lock_and_update();
  const auto planned = conductor_;
  const Frame frame = first_unrendered();
  lock.unlock();
  Conductor later = *planned;
  later.advance(frame);
  return later;
}

std::uint64_t LiveState::dropouts() {
  const auto lock = lock_and_update();
  return clock_.dropouts();
}

v1::Status LiveState::status() {
  const auto lock = lock_and_update();
  v1::Status status = facts_;
  status.set_version(BEATD_VERSION);
  status.set_run_id(plan_->run_id);
  status.set_plan_version(plan_->version);
  status.set_device(device_.name);
  status.set_device_running(is_running());
  status.set_sample_rate(device_.rate.hertz);
  status.set_block_frames(static_cast<std::int32_t>(latest_.frames));
  status.set_device_latency_ns(clock_.device_latency().count());
  status.set_extra_latency_ns(clock_.extra_latency().count());
  status.set_latency_estimated(clock_.latency_estimated());
  status.set_rate_error_ppm(clock_.rate_error_ppm());
  status.set_callback_jitter_ns(clock_.jitter().count());
  status.set_dropouts(clock_.dropouts());
  status.set_starved_blocks(renderer_.starved_blocks());
  const ExactFrame heard = heard_frame();
  for (const Player& player : plan_->players) {
    auto& entry = *status.add_players();
    entry.set_name(player.name);
    entry.set_state(heard_state(player));
    *entry.mutable_position() = wire::to_proto(position_at(player, heard));
    entry.set_gain(player.gain.at(renderer_.next_frame()));
  }
  return status;
}

void LiveState::set_plan(std::shared_ptr<const Plan> plan, const Conductor& conductor) {
  Repertoires repertoires = conductor.repertoires();
  auto copy = std::make_shared<const Conductor>(conductor);
  auto encoded = std::make_shared<const ScoreShelf>(*plan, shelf().get());
  const std::scoped_lock lock(mutex_);
  plan_.swap(plan);
  shelf_.swap(encoded);
  repertoires_.swap(repertoires);
  conductor_.swap(copy);
}

Repertoires LiveState::repertoires() {
  const auto lock = lock_and_update();
  Repertoires all = repertoires_;
  for (const Player& player : plan_->players) {
    all.at(player.name).state = heard_state(player);
  }
  return all;
}

std::string LiveState::heard_state(const Player& player) const {
  const Repertoire& planned_from = repertoires_.at(player.name);
  const Frame heard = std::max(heard_frame().ceil(), plan_->made_at);
  std::string state = planned_from.state;
  for (const Notice& notice : player.notices) {
    if (!notice.state.empty() && notice.frame > plan_->made_at && notice.frame <= heard) {
      state = notice.state;
    }
  }
  return state;
}

std::shared_ptr<const ScoreShelf> LiveState::shelf() {
  const std::scoped_lock lock(mutex_);
  return shelf_;
}

void LiveState::set_extra_latency(Nanoseconds latency) {
  const auto lock = lock_and_update();
  clock_.set_extra_latency(latency, std::min(daemon_now(), clock_.map().time_of(latest_.first)));
}

void LiveState::describe(const std::function<void(v1::Status&)>& change) {
  const std::scoped_lock lock(mutex_);
  change(facts_);
}

}  // namespace beatd
