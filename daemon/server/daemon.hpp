#pragma once

#include "server/config.hpp"
#include "server/control.hpp"
#include "server/publisher.hpp"

namespace beatd {

/// A running daemon: its device, its sockets and its threads.
class Daemon {
 public:
  /// Returns once the device is running. Throws Error.
  explicit Daemon(const DaemonConfig& config);
  ~Daemon();
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;

  /// Carries out a command and waits for its receipt. Throws Error.
  v1::Receipt command(v1::Command command, CommandContext context = {});
  void post(v1::Command command, Commander::Answer answer);
  void watch_accepted(std::function<void(const v1::Command&)> watcher) {
    commander_->watch_accepted(std::move(watcher));
  }
  void announce_device_back() { publisher_->announce_device_back(); }
  void cancel_what_is_held() { publisher_->cancel_what_is_held(); }
  /// Starts answering requests. Until then they wait, so a first command can come before them.
  void open_to_requests();
  /// Stops every player and waits until the fade has left the loudspeaker.
  void fade_out();

  LiveState& state() { return state_; }
  /// With the ports that were left to the system filled in.
  [[nodiscard]] const DaemonConfig& config() const { return config_; }
  [[nodiscard]] bool clicks() const { return commander_->clicks(); }
  /// `curve://KEY@HOST:PORT`; empty if no key is allowed.
  [[nodiscard]] const std::string& endpoint_for_keys() const { return endpoint_for_keys_; }
  [[nodiscard]] bool quit_requested() const { return commander_->quit_requested(); }
  [[nodiscard]] const std::string& events_endpoint() const { return events_.endpoint(); }
  [[nodiscard]] const std::string& control_endpoint() const { return requests_.endpoint(); }

 private:
  void listen_for_keys();
  void wake_publisher();
  void shut_down();

  Renderer renderer_;
  DaemonConfig config_;
  std::string endpoint_for_keys_;
  /// Each has a network thread of its own, so that requests cannot get in the way of events.
  zmq::context_t events_context_ = wire::punctual_context();
  zmq::context_t control_context_;
  std::unique_ptr<Authenticator> events_authenticator_;
  Authenticator control_authenticator_;
  wire::Listener events_;
  wire::Listener requests_;
  Priorities priorities_;
  Output output_;
  LiveState state_;
  std::mutex publisher_mutex_;
  std::unique_ptr<Publisher> publisher_;
  std::unique_ptr<Commander> commander_;
  std::unique_ptr<Control> control_;
};

}  // namespace beatd
