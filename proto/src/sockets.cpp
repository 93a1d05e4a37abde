#include "beatd/wire/sockets.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cstdlib>
#include <vector>

#include "beatd/error.hpp"
#include "beatd/wire/text.hpp"

namespace beatd::wire {
namespace {

/// Any ZeroMQ call can be interrupted by a signal, and cppzmq then throws.
template <class Call>
auto uninterrupted(Call call) {
  while (true) {
    try {
      return call();
    } catch (const zmq::error_t& error) {
      if (error.num() != EINTR) {
        throw;
      }
    }
  }
}

}  // namespace

zmq::socket_t make_socket(zmq::context_t& context, zmq::socket_type type) {
  zmq::socket_t socket(context, type);
  socket.set(zmq::sockopt::linger, 0);
  socket.set(zmq::sockopt::tcp_keepalive, 1);
  return socket;
}

void connect(zmq::socket_ref socket, const std::string& endpoint) {
  if (zmq_connect(socket.handle(), endpoint.c_str()) != 0) {
    throw Error(fmt::format("'{}' is not an endpoint; one looks like {}", printable(endpoint),
                            kDefaultControl));
  }
}

std::string control_endpoint(const std::string& chosen) {
  const char* set = std::getenv("BEATD_ENDPOINT");
  if (!chosen.empty()) {
    return chosen;
  }
  return std::string(set != nullptr && *set != '\0' ? set : kDefaultControl);
}

std::string events_endpoint(const std::string& control, const std::string& advertised) {
  const bool any_host =
      advertised.starts_with("tcp://0.0.0.0:") || advertised.starts_with("tcp://127.0.0.1:");
  if (!any_host || !control.starts_with("tcp://")) {
    return advertised;
  }
  return control.substr(0, control.rfind(':')) + advertised.substr(advertised.rfind(':'));
}

void wait_readable(std::initializer_list<zmq::socket_ref> sockets,
                   std::chrono::milliseconds timeout) {
  std::vector<zmq::pollitem_t> items;
  items.reserve(sockets.size());
  for (zmq::socket_ref socket : sockets) {
    items.push_back({socket.handle(), 0, ZMQ_POLLIN, 0});
  }
  const long wait = std::max(0L, static_cast<long>(timeout.count()));
  if (zmq_poll(items.data(), static_cast<int>(items.size()), wait) < 0 && zmq_errno() != EINTR) {
    throw zmq::error_t();
  }
}

std::vector<zmq::message_t> receive(zmq::socket_ref socket) {
  std::vector<zmq::message_t> frames;
  for (bool more = true; more;) {
    zmq::message_t frame;
    if (!uninterrupted([&] { return socket.recv(frame, zmq::recv_flags::dontwait); })) {
      break;
    }
    more = frame.more();
    frames.push_back(std::move(frame));
  }
  return frames;
}

bool send(zmq::socket_ref socket, std::span<const std::string_view> frames) {
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const auto flags = zmq::send_flags::dontwait |
                       (i + 1 < frames.size() ? zmq::send_flags::sndmore : zmq::send_flags::none);
    if (!uninterrupted([&] { return socket.send(zmq::buffer(frames[i]), flags); })) {
      return false;
    }
  }
  return true;
}

Doorbell::Doorbell(zmq::context_t& context)
    : bell_(make_socket(context, zmq::socket_type::pair)),
      button_(make_socket(context, zmq::socket_type::pair)) {
  static std::atomic<std::uint64_t> count{0};
  const std::string address = fmt::format("inproc://doorbell-{}", ++count);
  bell_.bind(address);
  button_.connect(address);
}

void Doorbell::ring() {
  const std::scoped_lock lock(button_mutex_);
  const std::string_view nothing;
  send(button_, {&nothing, 1});
}

void Doorbell::clear() {
  while (!receive(bell_).empty()) {
  }
}

}  // namespace beatd::wire
