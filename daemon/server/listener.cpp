#include "server/listener.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "beatd/error.hpp"
#include "beatd/wire/text.hpp"

namespace beatd {
namespace {

constexpr std::int64_t kLargestFrame = 1 << 20;
/// Long enough for the goodbye to leave, short enough not to hold up the exit.
constexpr int kLingerMs = 200;
/// Messages queued for one peer. A dense cue file can put thousands on one frame.
constexpr int kQueuedMessages = 20'000;

}  // namespace

Listener::Listener(zmq::context_t& context, zmq::socket_type type, const std::string& endpoint,
                   std::string_view option)
    : socket_(wire::make_socket(context, type)) {
  const auto fail = [&](std::string_view cause) {
    return Error(fmt::format("cannot listen on {}: {}; choose another with {}",
                             wire::printable(endpoint), cause, option));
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
  socket_.set(zmq::sockopt::linger, kLingerMs);
  socket_.set(zmq::sockopt::maxmsgsize, kLargestFrame);
  socket_.set(zmq::sockopt::sndhwm, kQueuedMessages);
  // Refuses the oldest wire protocols, as which an HTTP request from a web page would pass.
  socket_.set(zmq::sockopt::zap_domain, "beatd");
  try {
    socket_.bind(endpoint);
  } catch (const zmq::error_t& error) {
    throw fail(wire::lower(error.what()));
  }
  endpoint_ = socket_.get(zmq::sockopt::last_endpoint);
}

}  // namespace beatd
