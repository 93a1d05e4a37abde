#include "server/authenticator.hpp"

#include <spdlog/spdlog.h>

#include <cstring>

#include "beatd/words/text.hpp"
#include "devices/device.hpp"
#include "server/token_bucket.hpp"

namespace beatd {
namespace {

/// The frames of a request in ZeroMQ's RFC 27.
enum ZapFrame { kVersion, kRequestId, kDomain, kAddress, kIdentity, kMechanism, kClientKey };

/// The number of connections so far follows it.
constexpr std::string_view kLocal = "local";
constexpr std::string_view kKeyHolder = "key";

bool is_this_machine(const std::string& address) {
  // Over ipc:// the address is empty, or localhost with the peer's ids.
  return address.empty() || address.starts_with("localhost") || address.starts_with("127.") ||
         std::ranges::count(platform::own_addresses(), address) > 0;
}

}  // namespace

Peer Authenticator::peer_of(const zmq::message_t& message) const {
  const auto property = [&](const char* name) {
    const char* value = zmq_msg_gets(message.handle(), name);
    return std::string_view(value != nullptr ? value : "");
  };
  const std::string_view rank = property("User-Id");
  if (rank.starts_with(kLocal)) {
    return {Peer::Rank::local,
            {},
            users_.user_of(zmq_msg_get(message.handle(), ZMQ_SRCFD),
                           std::stoull(std::string(rank.substr(kLocal.size()))))};
  }
  return {rank == kKeyHolder ? Peer::Rank::key_holder : Peer::Rank::guest,
          property("Peer-Address")};
}

Authenticator::Authenticator(zmq::context_t& context, std::set<std::string> allowed_keys)
    : allowed_keys_(std::move(allowed_keys)),
      socket_(wire::make_socket(context, zmq::socket_type::rep)),
      accepted_(wire::make_socket(context, zmq::socket_type::pair)),
      doorbell_(context) {
  accepted_.set(zmq::sockopt::rcvhwm, 0);
  accepted_.connect(kAccepted);
  socket_.bind("inproc://zeromq.zap.01");
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

Authenticator::~Authenticator() {
  thread_.request_stop();
  doorbell_.ring();
}

void Authenticator::note_connections() {
  for (auto note = wire::receive(accepted_); !note.empty(); note = wire::receive(accepted_)) {
    std::int32_t descriptor = 0;  // It follows the 16 bits that name the event.
    std::memcpy(&descriptor, note[0].data<char>() + sizeof(std::uint16_t), sizeof descriptor);
    users_.add_connection(descriptor, platform::other_user_at(descriptor));
  }
}

void Authenticator::run(const std::stop_token& stop) {
  TokenBucket warnings = TokenBucket::of_warnings();
  while (!stop.stop_requested()) {
    wire::wait_readable({socket_, accepted_, doorbell_.socket()}, std::chrono::hours{1});
    const auto request = wire::receive(socket_);
    note_connections();  // That of the request is among them, and waits for the answer.
    if (request.empty()) {
      continue;
    }
    const std::string address = request.at(kAddress).to_string();
    const bool has_key = request.at(kMechanism).to_string_view() == "CURVE";
    const bool refused = has_key && !allowed_keys_.contains(request.at(kClientKey).to_string());
    if (refused && warnings.take(1, daemon_now())) {
      spdlog::warn("turned away {}, whose key is not allowed: {}", address,
                   words::to_hex(request[kClientKey].to_string_view()));
    }
    const std::string local = fmt::format("{}{}", kLocal, users_.connections());
    const std::string_view rank = refused                    ? "none"
                                  : is_this_machine(address) ? std::string_view(local)
                                  : has_key                  ? kKeyHolder
                                                             : "guest";
    wire::send(socket_, std::array<std::string_view, 6>{"1.0", request[kRequestId].to_string_view(),
                                                        refused ? "400" : "200", "", rank, ""});
  }
}

}  // namespace beatd
