#include <fmt/core.h>

#include <thread>

#include "actions.hpp"
#include "beatd/wire/commands.hpp"
#include "beatd/wire/convert.hpp"
#include "beatd/wire/display.hpp"
#include "beatd/wire/sockets.hpp"
#include "beatd/words/text.hpp"

namespace beatd::ctl {
namespace {

constexpr int kConnectMs = 1500;
constexpr std::chrono::seconds kQueryPatience{5};
/// A seek may wait for a long file to be decoded.
constexpr std::chrono::seconds kCommandPatience{120};

}  // namespace

void print_line(const std::string& line) {
  fmt::print("{}\n", line);
  static_cast<void>(std::fflush(stdout));
}

v1::Reply ask(const Options& options, const v1::Request& request) {
  zmq::context_t context;
  zmq::socket_t socket = wire::make_socket(context, zmq::socket_type::req);
  socket.set(zmq::sockopt::immediate, true);
  socket.set(zmq::sockopt::sndtimeo, kConnectMs);
  wire::connect(socket, options.endpoint);
  if (!socket.send(zmq::buffer(request.SerializeAsString()), zmq::send_flags::none)) {
    throw Error(fmt::format("no daemon answers at {}; {}", options.endpoint,
                            words::is_keyed(options.endpoint)
                                ? "if one is there, check its key, and that it allows yours"
                                : "start one with `beatd play` or `beatd serve`"));
  }
  wire::wait_readable({socket}, request.has_command() ? kCommandPatience : kQueryPatience);
  const auto frames = wire::receive(socket);
  v1::Reply reply;
  if (frames.empty() || !reply.ParseFromString(frames.back().to_string())) {
    throw Error(fmt::format("the daemon at {} did not reply", options.endpoint));
  }
  if (reply.has_error()) {
    throw Error(reply.error());
  }
  return reply;
}

namespace {

std::int64_t daemon_time_ns(const Options& options) {
  v1::Request request;
  request.mutable_time();
  return ask(options, request).time_ns();
}

}  // namespace

void print_position(const Options& options) {
  v1::Request request;
  request.mutable_position()->set_player(options.player);
  const v1::PositionReply reply = ask(options, request).position();
  if (!options.json) {
    print_line(wire::describe(reply.position()));
    return;
  }
  // One flat object: the position's fields, then the reply's own.
  std::string json = wire::to_json(reply.position());
  v1::PositionReply rest = reply;
  rest.clear_position();
  json.back() = ',';
  print_line(json + wire::to_json(rest).substr(1));
}

void print_status(const Options& options) {
  v1::Request request;
  request.mutable_status();
  const v1::Status status = ask(options, request).status();
  print_line(options.json ? wire::to_json(status) : wire::describe(status));
}

void print_catalogue(const Options& options) {
  v1::Request request;
  request.set_catalogue(options.player);
  const v1::Catalogue catalogue = ask(options, request).catalogue();
  print_line(options.json ? wire::to_json(catalogue) : wire::describe(catalogue));
}

void print_pending(const Options& options) {
  v1::Request request;
  request.set_pending(options.only_player);
  const v1::Pending pending = ask(options, request).pending();
  print_line(options.json ? wire::to_json(pending)
                          : wire::describe(pending, daemon_time_ns(options)));
}

void send_command(const Options& options, const std::vector<std::string>& words) {
  v1::Request request;
  *request.mutable_command() = wire::parse_command(words);
  wire::resolve_paths(*request.mutable_command(), options.endpoint);
  const v1::Receipt receipt = ask(options, request).receipt();
  Nanoseconds left{};
  if (receipt.id() != 0 && !receipt.held()) {
    left = std::max(left, Nanoseconds{receipt.heard_at_ns() - daemon_time_ns(options)});
  }
  const v1::Command& command = request.command();
  const bool scheduled = command.has_when() || command.has_state() || command.has_stinger() ||
                         command.has_next() || command.has_previous();
  if (!scheduled) {
    // So that the next line of a script, asking for the position, sees what this one did.
    std::this_thread::sleep_for(left);
  }
  if (options.json) {
    print_line(wire::to_json(receipt));
    return;
  }
  for (const std::string& warning : receipt.warnings()) {
    fmt::print(stderr, "beatctl: warning: {}\n", words::printable(warning));
  }
  if (receipt.held()) {
    print_line(fmt::format("command {} waits: its player is paused", receipt.id()));
  } else if (scheduled) {
    print_line(fmt::format("command {} will be heard in {:.3f} s", receipt.id(), to_seconds(left)));
  }
}

}  // namespace beatd::ctl
