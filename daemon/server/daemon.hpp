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
  v1::Receipt command(v1::Command command);
  /// Starts answering requests. Until then they wait, so a first command can come before them.
  void open_to_requests();
  /// Stops every player and waits until the fade has left the loudspeaker.
  void fade_out();

  LiveState& state() { return state_; }
  [[nodiscard]] bool quit_requested() const { return commander_->quit_requested(); }
  [[nodiscard]] const std::string& events_endpoint() const { return events_.endpoint(); }
  [[nodiscard]] const std::string& control_endpoint() const { return requests_.endpoint(); }

 private:
  void wake_publisher();
  void shut_down();

  Nanoseconds declick_;
  zmq::context_t context_;
  Listener events_;
  Listener requests_;
  Renderer renderer_;
  std::unique_ptr<Device> device_;
  LiveState state_;
  std::mutex publisher_mutex_;
  std::unique_ptr<Publisher> publisher_;
  std::unique_ptr<Commander> commander_;
  std::unique_ptr<Control> control_;
};

}  // namespace beatd
