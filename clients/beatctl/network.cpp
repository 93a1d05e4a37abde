#include <fmt/core.h>

#include <thread>

#include "actions.hpp"
#include "beatd/wire/keys.hpp"
#include "beatd/wire/listener.hpp"
#include "beatd/words/text.hpp"

namespace beatd::ctl {

void make_key(const Options& options) {
  const std::filesystem::path file = wire::key_file(options.key_file);
  std::error_code ignored;
  const bool is_new = !std::filesystem::exists(file, ignored);
  if (is_new) {
    wire::write_new_keys(file);
  }
  const std::string key = words::to_hex(wire::read_keys(file).public_key);
  fmt::print(stderr, "{} {}. Its public key, for the daemon's --allow, is\n",
             is_new ? "A new secret key is in" : "There is a secret key already in", file.string());
  print_line(options.json ? fmt::format(R"({{"public_key":"{}"}})", key) : key);
}

void relay(const Options& options) {
  std::string source = options.relay_from;
  if (source.empty()) {
    v1::Request request;
    request.mutable_status();
    source = wire::events_endpoint(options.endpoint, ask(options, request).status());
  }
  platform::catch_stop_signals();
  zmq::context_t context = wire::punctual_context();
  wire::Listener subscribers(context, zmq::socket_type::xpub, options.relay_to, "--events");
  zmq::socket_t daemon = wire::make_socket(context, zmq::socket_type::xsub);
  // Subscriptions travel this way, and ZeroMQ drops those that find the queue full.
  daemon.set(zmq::sockopt::sndhwm, 20'000);
  wire::connect(daemon, source);
  fmt::print(stderr, "beatctl: relaying {} on {}\n", source, subscribers.endpoint());

  const std::jthread proxy([&] {
    platform::make_thread_punctual();
    while (zmq_proxy(daemon.handle(), subscribers.socket().handle(), nullptr) < 0 &&
           zmq_errno() == EINTR) {
    }
  });
  while (!platform::stop_requested()) {
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
  }
  context.shutdown();
}

}  // namespace beatd::ctl
