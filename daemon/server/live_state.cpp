#include "server/live_state.hpp"

#include "beatd/wire/convert.hpp"

namespace beatd {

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

bool LiveState::callback_is_recent() const {
  // A device with a deep buffer may fill it in one burst, and then rest.
  const auto patience = std::chrono::milliseconds{150} + clock_.device_latency() +
                        nanoseconds(static_cast<double>(latest_.frames) / device_.rate.hertz);
  return daemon_now() - latest_.woke_at < patience;
}

bool LiveState::ready() {
  const auto lock = lock_and_update();
  return plan_ && clock_.running();
}

Timeline LiveState::timeline() {
  const auto lock = lock_and_update();
  return {plan_, clock_.map()};
}

bool LiveState::device_running() {
  const auto lock = lock_and_update();
  return callback_is_recent();
}

bool LiveState::device_gone() {
  const auto lock = lock_and_update();
  return !callback_is_recent() && daemon_now() - latest_.woke_at > std::chrono::seconds{3};
}

std::uint64_t LiveState::dropouts() {
  const auto lock = lock_and_update();
  return clock_.dropouts();
}

v1::Status LiveState::status() {
  const auto lock = lock_and_update();
  v1::Status status;
  status.set_version(BEATD_VERSION);
  status.set_run_id(plan_->run_id);
  status.set_plan_version(plan_->version);
  status.set_events_endpoint(events_endpoint_);
  status.set_device(device_.name);
  status.set_device_running(callback_is_recent());
  status.set_sample_rate(device_.rate.hertz);
  status.set_block_frames(static_cast<std::int32_t>(latest_.frames));
  status.set_device_latency_ns(clock_.device_latency().count());
  status.set_extra_latency_ns(clock_.extra_latency().count());
  status.set_latency_estimated(clock_.latency_estimated());
  status.set_rate_error_ppm(clock_.rate_error_ppm());
  status.set_callback_jitter_ns(clock_.jitter().count());
  status.set_dropouts(clock_.dropouts());
  status.set_starved_blocks(renderer_.starved_blocks());
  const ExactFrame heard =
      status.device_running() ? clock_.map().frame_at(daemon_now()) : renderer_.next_frame();
  for (const Player& player : plan_->players) {
    auto& entry = *status.add_players();
    entry.set_name(player.name);
    entry.set_state(heard_state(player));
    *entry.mutable_position() = wire::to_proto(position_at(player, heard));
    entry.set_gain(player.gain.at(renderer_.next_frame()));
  }
  return status;
}

void LiveState::set_plan(std::shared_ptr<const Plan> plan, Repertoires repertoires) {
  auto encoded = std::make_shared<const ScoreShelf>(*plan, shelf().get());
  const std::scoped_lock lock(mutex_);
  plan_.swap(plan);
  shelf_.swap(encoded);
  repertoires_.swap(repertoires);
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
  const Frame heard = std::max(clock_.map().frame_at(daemon_now()).ceil(), plan_->made_at);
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
  clock_.set_extra_latency(latency, daemon_now());
}

void LiveState::set_events_endpoint(std::string endpoint) {
  const std::scoped_lock lock(mutex_);
  events_endpoint_ = std::move(endpoint);
}

}  // namespace beatd
