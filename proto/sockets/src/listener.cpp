#include "beatd/wire/listener.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "beatd/error.hpp"
#include "beatd/words/text.hpp"

namespace beatd::wire {
namespace {

/// ZeroMQ hangs up on a longer frame. A request that is only somewhat too long gets an answer.
constexpr std::int64_t kLargestRequestFrame = 4 << 20;
constexpr std::int64_t kLongestSubscription = 4096;
/// Read from one peer ahead of their turn. The rest wait in its connection.
constexpr int kUnreadRequests = 16;
constexpr int kWaitingConnections = 2048;
/// Long enough for the goodbye to leave, short enough not to hold up the exit.
constexpr int kLingerMs = 200;
/// Messages queued for one peer. A dense cue file can put thousands on one frame.
constexpr int kQueuedMessages = 20'000;

}  // namespace

Listener::Listener(zmq::context_t& context, zmq::socket_type type, const std::string& endpoint,
                   std::string_view option, const char* monitor)
    : socket_(make_socket(context, type)) {
  platform::allow_many_connections();
  const bool publishes = type == zmq::socket_type::xpub;
  socket_.set(zmq::sockopt::linger, kLingerMs);
  socket_.set(zmq::sockopt::maxmsgsize, publishes ? kLongestSubscription : kLargestRequestFrame);
  socket_.set(zmq::sockopt::sndhwm, kQueuedMessages);
  if (!publishes) {
    socket_.set(zmq::sockopt::rcvhwm, kUnreadRequests);
  }
  socket_.set(zmq::sockopt::backlog, kWaitingConnections);
  // Refuses the oldest wire protocols, as which an HTTP request from a web page would pass.
  socket_.set(zmq::sockopt::zap_domain, "beatd");
  if (monitor != nullptr &&
      zmq_socket_monitor(socket_.handle(), monitor, ZMQ_EVENT_ACCEPTED) != 0) {
    throw zmq::error_t();
  }
  endpoint_ = bind(endpoint, option);
}

void Listener::listen_with_key(const std::string& secret_key, const std::string& endpoint,
                               std::string_view option) {
  if (!endpoint.starts_with("tcp://")) {
    throw Error(fmt::format("{} looks like tcp://0.0.0.0:17443", option));
  }
  // Each endpoint keeps the options that the socket had when it was bound.
  socket_.set(zmq::sockopt::curve_server, true);
  socket_.set(zmq::sockopt::curve_secretkey, zmq::buffer(secret_key));
  keyed_endpoint_ = bind(endpoint, option);
}

std::string Listener::bind(const std::string& endpoint, std::string_view option) {
  const auto fail = [&](std::string_view cause) {
    return Error(fmt::format("cannot listen on {}: {}; choose another with {}",
                             words::printable(endpoint), cause, option));
  };
  // ZeroMQ deletes whatever is at an ipc path, be it a file or another daemon's socket.
  if (endpoint.starts_with("ipc://") && !endpoint.starts_with("ipc://@")) {
    const std::string path = endpoint.substr(6);
    std::error_code ignored;
    if (std::filesystem::exists(path, ignored) && !std::filesystem::is_socket(path, ignored)) {
      throw fail("a file is in the way");
    }
    ipc_lock_ = platform::try_lock_file(path + ".lock");
    if (!ipc_lock_) {
      throw fail(errno == EWOULDBLOCK ? "address already in use" : "its folder cannot be written");
    }
  } else if (!endpoint.starts_with("tcp://") && !endpoint.starts_with("ipc://")) {
    throw fail("an endpoint looks like tcp://127.0.0.1:17440 or ipc:///path");
  }
  try {
    socket_.bind(endpoint);
  } catch (const zmq::error_t& error) {
    throw fail(words::lower(error.what()));
  }
  return socket_.get(zmq::sockopt::last_endpoint);
}

}  // namespace beatd::wire
