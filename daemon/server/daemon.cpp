#include "server/daemon.hpp"

namespace beatd {
namespace {

using namespace std::chrono_literals;

constexpr auto kDeviceStartLimit = 5s;
constexpr auto kFadeOutLimit = 400ms;

}  // namespace

Daemon::Daemon(const DaemonConfig& config)
    : declick_(config.declick),
      events_(context_, zmq::socket_type::xpub, config.events, "--events"),
      requests_(context_, zmq::socket_type::router, config.control, "--control"),
      device_(open_device(config.device, renderer_)),
      state_(renderer_, device_->info(), config.latency) {
  // Audio is loaded only so far ahead of each callback.
  if (config.device.block > device_->info().rate.hertz / 4) {
    throw Error("a block can be at most a quarter of a second long");
  }
  state_.set_events_endpoint(events_.endpoint());
  commander_ = std::make_unique<Commander>(renderer_, state_, device_->info().rate, config.declick,
                                           [this] { wake_publisher(); });
  try {
    device_->start();
    for (const DaemonTime limit = daemon_now() + kDeviceStartLimit; !state_.ready();) {
      if (daemon_now() > limit) {
        throw Error("the audio device does not ask for sound; try another, or --device null");
      }
      std::this_thread::sleep_for(1ms);
    }
    const std::scoped_lock lock(publisher_mutex_);
    publisher_ = std::make_unique<Publisher>(context_, events_, state_, *commander_);
  } catch (...) {
    shut_down();
    throw;
  }
}

Daemon::~Daemon() { shut_down(); }

void Daemon::shut_down() {
  control_.reset();
  {
    const std::scoped_lock lock(publisher_mutex_);
    publisher_.reset();
  }
  // The callback reads what the engine owns, so it stops first.
  device_.reset();
  commander_.reset();
}

void Daemon::wake_publisher() {
  const std::scoped_lock lock(publisher_mutex_);
  if (publisher_) {
    publisher_->wake();
  }
}

v1::Receipt Daemon::command(v1::Command command) {
  const auto answer = std::make_shared<std::promise<v1::Reply>>();
  auto future = answer->get_future();
  commander_->post(std::move(command),
                   [answer](const v1::Reply& reply) { answer->set_value(reply); });
  const v1::Reply reply = future.get();
  if (reply.has_error()) {
    throw Error(reply.error());
  }
  return reply.receipt();
}

void Daemon::open_to_requests() {
  control_ = std::make_unique<Control>(context_, requests_, state_, *commander_);
}

void Daemon::fade_out() {
  if (!state_.device_running()) {
    return;
  }
  v1::Command stop_all;
  for (const Player& player : state_.timeline().plan->players) {
    v1::Command& stop = *stop_all.mutable_batch()->add_commands();
    stop.set_player(player.name);
    stop.mutable_stop();
  }
  try {
    const DaemonTime heard{Nanoseconds{command(stop_all).heard_at_ns()}};
    // Some drivers throw away what is queued when they stop.
    std::this_thread::sleep_until(
        steady_time(std::min(heard + declick_ + 5ms, daemon_now() + kFadeOutLimit)));
  } catch (const Error&) {
    // The device has just gone, so there is nothing to fade.
  }
}

}  // namespace beatd
