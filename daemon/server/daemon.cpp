#include "server/daemon.hpp"

#include <spdlog/spdlog.h>

#include "beatd/wire/keys.hpp"
#include "beatd/words/text.hpp"

namespace beatd {
namespace {

using namespace std::chrono_literals;

constexpr auto kDeviceStartLimit = 5s;
constexpr auto kFadeOutLimit = 400ms;
constexpr auto kLongLoad = 5s;

}  // namespace

Daemon::Daemon(const DaemonConfig& config)
    : config_(config),
      events_authenticator_(
          config.allowed_keys.empty()
              ? nullptr
              : std::make_unique<Authenticator>(events_context_, config.allowed_keys)),
      control_authenticator_(control_context_, config.allowed_keys),
      events_(events_context_, zmq::socket_type::xpub, config.events, "--events"),
      requests_(control_context_, zmq::socket_type::router, config.control, "--control",
                Authenticator::kAccepted),
      output_({config.device, config.when_lost.value_or(WhenLost::wait), config.waits_for_device},
              renderer_),
      state_(renderer_, output_, priorities_, config.latency) {
  config_.events = events_.endpoint();
  config_.control = requests_.endpoint();
  if (!config.allowed_keys.empty()) {
    listen_for_keys();
  }
  commander_ = std::make_unique<Commander>(renderer_, state_, output_, config.declick,
                                           [this] { wake_publisher(); });
  try {
    output_.start({[this] { return state_.clock_counts(); },
                   [this] {
                     priorities_.look_again();
                     wake_publisher();
                   }});
    for (const DaemonTime limit = daemon_now() + kDeviceStartLimit; !state_.ready();) {
      if (daemon_now() > limit) {
        throw Error("the audio device does not ask for sound; try another, or --device null");
      }
      std::this_thread::sleep_for(1ms);
      state_.update_clock();
    }
    v1::Status& facts = state_.facts();
    facts.set_events_endpoint(events_.endpoint());
    facts.set_keyed_events_endpoint(events_.keyed_endpoint());
    facts.set_memory_locked(platform::lock_memory());
    const std::scoped_lock lock(publisher_mutex_);
    publisher_ = std::make_unique<Publisher>(events_context_, events_, state_, *commander_);
  } catch (...) {
    shut_down();
    throw;
  }
}

Daemon::~Daemon() { shut_down(); }

void Daemon::listen_for_keys() {
  const wire::KeyPair keys = wire::read_keys(wire::key_file(config_.key_file));
  events_.listen_with_key(keys.secret_key, config_.keyed_events, "--keyed-events");
  requests_.listen_with_key(keys.secret_key, config_.keyed_control, "--keyed-control");
  config_.keyed_events = events_.keyed_endpoint();
  config_.keyed_control = requests_.keyed_endpoint();
  const std::string address = config_.keyed_control.substr(std::string_view("tcp://").size());
  endpoint_for_keys_ = fmt::format(
      "curve://{}@{}", words::to_hex(keys.public_key),
      address.starts_with("0.0.0.0:") ? "HOST" + address.substr(address.find(':')) : address);
}

void Daemon::shut_down() {
  control_.reset();
  {
    const std::scoped_lock lock(publisher_mutex_);
    publisher_.reset();
  }
  // The callback reads what the engine owns, so it stops first.
  output_.stop();
  commander_.reset();
}

void Daemon::wake_publisher() {
  const std::scoped_lock lock(publisher_mutex_);
  if (publisher_) {
    publisher_->wake();
  }
}

void Daemon::post(v1::Command command, Commander::Answer answer) {
  commander_->post(std::move(command), {}, std::move(answer));
}

v1::Receipt Daemon::command(v1::Command command, CommandContext context) {
  const auto answer = std::make_shared<std::promise<v1::Reply>>();
  auto future = answer->get_future();
  commander_->post(std::move(command), std::move(context),
                   [answer](const v1::Reply& reply) { answer->set_value(reply); });
  if (future.wait_for(kLongLoad) == std::future_status::timeout) {
    spdlog::info("the music is still loading; it is long, or its disk has stalled");
  }
  const v1::Reply reply = future.get();
  if (reply.has_error()) {
    throw Error(reply.error());
  }
  return reply.receipt();
}

void Daemon::open_to_requests() {
  control_ = std::make_unique<Control>(control_context_, requests_, control_authenticator_, state_,
                                       *commander_, config_.media);
}

void Daemon::fade_out() {
  if (!state_.device_running()) {
    return;
  }
  v1::Command stop_all;
  const auto plan = state_.timeline().plan;
  for (const Player& player : plan->players) {
    if (player.removed) {
      continue;
    }
    v1::Command& stop = *stop_all.mutable_batch()->add_commands();
    stop.set_player(player.name);
    stop.mutable_stop();
  }
  try {
    const DaemonTime heard{Nanoseconds{command(stop_all).heard_at_ns()}};
    // Some drivers throw away what is queued when they stop.
    std::this_thread::sleep_until(
        steady_time(std::min(heard + config_.declick + 5ms, daemon_now() + kFadeOutLimit)));
  } catch (const Error&) {
    // Ignored: a full queue of commands is no reason to stay.
  }
}

}  // namespace beatd
