#include "socket_monitor.hpp"

#include <fmt/core.h>

#include <atomic>
#include <cstring>

namespace beatd::client {

zmq::context_t& shared_context() {
  static auto* const context = new zmq::context_t(1, 65'535);
  return *context;
}

SocketMonitor::SocketMonitor(zmq::socket_ref watched, int events)
    : watched_(watched), notes_(wire::make_socket(shared_context(), zmq::socket_type::pair)) {
  static std::atomic<std::uint64_t> monitors{0};
  const std::string address = fmt::format("inproc://monitor-{}", ++monitors);
  if (zmq_socket_monitor(watched_.handle(), address.c_str(), events) != 0) {
    throw zmq::error_t();
  }
  notes_.connect(address);
}

SocketMonitor::~SocketMonitor() { zmq_socket_monitor(watched_.handle(), nullptr, 0); }

std::optional<std::uint16_t> SocketMonitor::next_event() {
  const auto note = wire::receive(notes_);
  if (note.empty()) {
    return std::nullopt;
  }
  std::uint16_t event = 0;
  std::memcpy(&event, note[0].data(), sizeof event);
  return event;
}

}  // namespace beatd::client
