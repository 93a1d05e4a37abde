#pragma once

#include <bitset>
#include <chrono>
#include <mutex>
#include <span>
#include <string_view>
#include <zmq.hpp>

namespace beatd::v1 {
class Status;
}

/// ZeroMQ habits that the daemon and its clients share.
namespace beatd::wire {

constexpr std::string_view kDefaultEvents = "tcp://127.0.0.1:17440";
constexpr std::string_view kDefaultControl = "tcp://127.0.0.1:17441";

/// For a socket with many peers. Its thread has real-time priority, if that is permitted.
zmq::context_t punctual_context();
/// The name of that thread.
constexpr std::string_view kPunctualNetworkThread = "1/ZMQbg/IO/0";

/// A socket that never holds up the end of the program.
zmq::socket_t make_socket(zmq::context_t& context, zmq::socket_type type);

/// Throws Error if the endpoint is malformed, or needs a key that this user does not have.
void connect(zmq::socket_ref socket, const std::string& endpoint);

/// The endpoint that was chosen or, if that is empty, $BEATD_ENDPOINT or the default.
std::string control_endpoint(const std::string& chosen);
/// Where to subscribe. A daemon that listens on every address, or is reached through a tunnel,
/// is found on the host that its control endpoint was.
std::string events_endpoint(const std::string& control, const v1::Status& status);

/// Waits until one of the sockets can be read, the time is up or a signal comes. Returns which can.
std::bitset<8> wait_readable(std::initializer_list<zmq::socket_ref> sockets,
                             std::chrono::milliseconds timeout);

/// The frames of the next message; none if no message waits.
std::vector<zmq::message_t> receive(zmq::socket_ref socket);
/// False if the message could not be queued.
bool send(zmq::socket_ref socket, std::span<const std::string_view> frames);
bool send(zmq::socket_ref socket, std::span<const std::string_view> frames, zmq::message_t last);

/// Lets any thread wake one that waits in wait_readable().
class Doorbell {
 public:
  explicit Doorbell(zmq::context_t& context);

  /// [any thread]
  void ring();
  /// [the waiting thread]
  zmq::socket_ref socket() { return bell_; }
  /// [the waiting thread]
  void clear();

 private:
  zmq::socket_t bell_;
  zmq::socket_t button_;
  std::mutex button_mutex_;
};

}  // namespace beatd::wire
