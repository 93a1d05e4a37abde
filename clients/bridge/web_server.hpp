#pragma once

#include "bridge/rig.hpp"

namespace beatd::bridge {

/// Serves the monitor and the WebSocket gateway, on a thread of its own.
class WebServer {
 public:
  /// Throws Error if it cannot listen.
  WebServer(WebSettings settings, const std::string& endpoint);
  ~WebServer();
  WebServer(const WebServer&) = delete;
  WebServer& operator=(const WebServer&) = delete;

  /// Where to point a browser. It holds the token if other machines can connect.
  [[nodiscard]] std::string address() const;

 private:
  class Service;
  std::unique_ptr<Service> service_;
};

}  // namespace beatd::bridge
