#include "server/authenticator.hpp"

#include <spdlog/spdlog.h>

#include "beatd/words/text.hpp"
#include "devices/device.hpp"
#include "server/token_bucket.hpp"

namespace beatd {
namespace {

/// The frames of a request in ZeroMQ's RFC 27.
enum ZapFrame { kVersion, kRequestId, kDomain, kAddress, kIdentity, kMechanism, kClientKey };

constexpr std::string_view kLocal = "local";
constexpr std::string_view kKeyHolder = "key";

bool is_this_machine(const std::string& address) {
  // Over ipc:// the address is empty, or localhost with the peer's ids.
  return address.empty() || address.starts_with("localhost") || address.starts_with("127.") ||
         std::ranges::count(platform::own_addresses(), address) > 0;
}

}  // namespace

Peer Peer::of(const zmq::message_t& message) {
  const auto property = [&](const char* name) {
    const char* value = zmq_msg_gets(message.handle(), name);
    return std::string_view(value != nullptr ? value : "");
  };
  const std::string_view rank = property("User-Id");
  if (rank == kLocal) {
    return {Rank::local, {}};
  }
  return {rank == kKeyHolder ? Rank::key_holder : Rank::guest, property("Peer-Address")};
}

Authenticator::Authenticator(zmq::context_t& context, std::set<std::string> allowed_keys)
    : allowed_keys_(std::move(allowed_keys)),
      socket_(wire::make_socket(context, zmq::socket_type::rep)),
      doorbell_(context) {
  socket_.bind("inproc://zeromq.zap.01");
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

Authenticator::~Authenticator() {
  thread_.request_stop();
  doorbell_.ring();
}

void Authenticator::run(const std::stop_token& stop) {
  TokenBucket warnings = TokenBucket::of_warnings();
  while (!stop.stop_requested()) {
    wire::wait_readable({socket_, doorbell_.socket()}, std::chrono::hours{1});
    const auto request = wire::receive(socket_);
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
    const std::string_view rank = refused                    ? "none"
                                  : is_this_machine(address) ? kLocal
                                  : has_key                  ? kKeyHolder
                                                             : "guest";
    wire::send(socket_, std::array<std::string_view, 6>{"1.0", request[kRequestId].to_string_view(),
                                                        refused ? "400" : "200", "", rank, ""});
  }
}

}  // namespace beatd
