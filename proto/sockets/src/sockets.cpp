#include "beatd/wire/sockets.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cstdlib>
#include <vector>

#include "beatd/error.hpp"
#include "beatd/platform.hpp"
#include "beatd/v1/event.pb.h"
#include "beatd/wire/keys.hpp"
#include "beatd/words/text.hpp"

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

zmq::context_t punctual_context() {
  zmq::context_t context;
  zmq_ctx_set(context.handle(), ZMQ_THREAD_NAME_PREFIX, 1);  // For kPunctualNetworkThread.
  // ZeroMQ aborts if it is refused, so the permission is tried first.
  if (const auto policy = platform::permitted_realtime_policy()) {
    zmq_ctx_set(context.handle(), ZMQ_THREAD_SCHED_POLICY, *policy);
    zmq_ctx_set(context.handle(), ZMQ_THREAD_PRIORITY,
                static_cast<int>(platform::Urgency::network));
  }
  return context;
}

zmq::socket_t make_socket(zmq::context_t& context, zmq::socket_type type) {
  zmq::socket_t socket(context, type);
  socket.set(zmq::sockopt::linger, 0);
  socket.set(zmq::sockopt::tcp_keepalive, 1);
  // A host that loses power says nothing, and the system would wait two hours for it.
  socket.set(zmq::sockopt::tcp_keepalive_idle, 5);
  socket.set(zmq::sockopt::tcp_keepalive_intvl, 5);
  return socket;
}

void connect(zmq::socket_ref socket, const std::string& endpoint) {
  std::string address = endpoint;
  if (words::is_keyed(endpoint)) {
    const std::size_t key = endpoint.find("//") + 2;
    const std::size_t at = endpoint.find('@');
    if (at == std::string::npos) {
      throw Error(
          "an endpoint with a key looks like curve://KEY@HOST:17443, as the daemon prints it");
    }
    socket.set(zmq::sockopt::curve_serverkey,
               zmq::buffer(parse_key(endpoint.substr(key, at - key))));
    const KeyPair own = read_keys(key_file());
    socket.set(zmq::sockopt::curve_publickey, zmq::buffer(own.public_key));
    socket.set(zmq::sockopt::curve_secretkey, zmq::buffer(own.secret_key));
    address = "tcp://" + endpoint.substr(at + 1);
  }
  if (zmq_connect(socket.handle(), address.c_str()) != 0) {
    throw Error(fmt::format("'{}' is not an endpoint; one looks like {}",
                            words::printable(endpoint), kDefaultControl));
  }
}

std::string control_endpoint(const std::string& chosen) {
  const char* set = std::getenv("BEATD_ENDPOINT");
  if (!chosen.empty()) {
    return chosen;
  }
  return std::string(set != nullptr && *set != '\0' ? set : kDefaultControl);
}

std::string events_endpoint(const std::string& control, const v1::Status& status) {
  const std::string& advertised =
      words::is_keyed(control) ? status.keyed_events_endpoint() : status.events_endpoint();
  const bool any_host =
      advertised.starts_with("tcp://0.0.0.0:") || advertised.starts_with("tcp://127.0.0.1:");
  if (advertised.empty() ||
      !(words::is_keyed(control) || (any_host && control.starts_with("tcp://")))) {
    return advertised;
  }
  return control.substr(0, control.rfind(':')) + advertised.substr(advertised.rfind(':'));
}

std::bitset<8> wait_readable(std::initializer_list<zmq::socket_ref> sockets,
                             std::chrono::milliseconds timeout) {
  std::bitset<8> readable;
  std::array<zmq::pollitem_t, readable.size()> items{};
  std::size_t count = 0;
  for (zmq::socket_ref socket : sockets) {
    items.at(count++) = {socket.handle(), 0, ZMQ_POLLIN, 0};
  }
  const long wait = std::max(0L, static_cast<long>(timeout.count()));
  if (zmq_poll(items.data(), static_cast<int>(count), wait) < 0 && zmq_errno() != EINTR) {
    throw zmq::error_t();
  }
  for (std::size_t index = 0; index < count; ++index) {
    readable[index] = items[index].revents != 0;
  }
  return readable;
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
  return send(socket, frames.first(frames.size() - 1), zmq::message_t(frames.back()));
}

bool send(zmq::socket_ref socket, std::span<const std::string_view> frames, zmq::message_t last) {
  using zmq::send_flags;
  for (const std::string_view frame : frames) {
    if (!uninterrupted([&] {
          return socket.send(zmq::buffer(frame), send_flags::dontwait | send_flags::sndmore);
        })) {
      return false;
    }
  }
  return uninterrupted([&] { return socket.send(last, send_flags::dontwait); }).has_value();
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
