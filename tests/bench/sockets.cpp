// Both ends of bare ZeroMQ, and the same client ends for beatd. Clients print a line of JSON.
//   bench_sockets echo | publish       Prints its endpoint, and serves until it is ended.
//   bench_sockets ask ENDPOINT COUNT
//   bench_sockets subscribe ENDPOINT SOCKETS BEATS
//   bench_sockets flood ENDPOINT SECONDS
#include <fmt/format.h>

#include <thread>
#include <zmq.hpp>

#include "beatd/v1/control.pb.h"

namespace {

using namespace std::chrono_literals;

std::int64_t now_ns() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

zmq::socket_t serve(zmq::context_t& context, zmq::socket_type type) {
  zmq::socket_t socket(context, type);
  socket.set(zmq::sockopt::backlog, 2048);
  socket.bind("tcp://127.0.0.1:*");
  fmt::print("{}\n", socket.get(zmq::sockopt::last_endpoint));
  static_cast<void>(std::fflush(stdout));
  return socket;
}

zmq::socket_t reach(zmq::context_t& context, zmq::socket_type type, const std::string& endpoint) {
  zmq::socket_t socket(context, type);
  socket.set(zmq::sockopt::linger, 0);
  socket.set(zmq::sockopt::rcvtimeo, 10'000);
  socket.connect(endpoint);
  return socket;
}

zmq::message_t receive(zmq::socket_t& socket) {
  zmq::message_t frame;
  return socket.recv(frame) ? std::move(frame) : throw std::runtime_error("nothing came");
}

void echo(zmq::context_t& context) {
  for (zmq::socket_t socket = serve(context, zmq::socket_type::rep);;) {
    socket.send(receive(socket), zmq::send_flags::none);
  }
}

void publish(zmq::context_t& context) {
  zmq::socket_t socket = serve(context, zmq::socket_type::pub);
  beatd::v1::Event event;
  event.set_id(std::string(150, 'x'));  // To make it as long as a beat.
  for (std::uint64_t sequence = 1;; ++sequence) {
    std::this_thread::sleep_for(250ms);
    event.set_sequence(sequence);
    event.set_sent_at_ns(now_ns());
    socket.send(zmq::str_buffer("beat/main/"), zmq::send_flags::sndmore);
    socket.send(zmq::buffer(event.SerializeAsString()), zmq::send_flags::none);
  }
}

std::string position_request() {
  beatd::v1::Request request;
  request.mutable_position();
  return request.SerializeAsString();
}

void ask(zmq::socket_t socket, int count) {
  const std::string request = position_request();
  std::vector<std::int64_t> trips;
  for (int trip = 0; trip < count; ++trip) {
    const std::int64_t start = now_ns();
    socket.send(zmq::buffer(request), zmq::send_flags::none);
    receive(socket);
    trips.push_back(now_ns() - start);
  }
  fmt::print("[{}]\n", fmt::join(trips, ","));
}

void flood(zmq::socket_t socket, int seconds) {
  const std::string request = position_request();
  std::int64_t replies = 0;
  zmq::message_t reply;
  for (const auto end = now_ns() + seconds * 1'000'000'000LL; now_ns() < end;) {
    socket.send(zmq::buffer(request), zmq::send_flags::dontwait);
    while (socket.recv(reply, zmq::recv_flags::dontwait)) {
      ++replies;
    }
  }
  fmt::print("{}\n", replies / seconds);
}

beatd::v1::Event next_beat(zmq::socket_t& socket) {
  receive(socket);
  beatd::v1::Event beat;
  beat.ParseFromString(receive(socket).to_string());
  return beat;
}

void subscribe(std::vector<zmq::socket_t> sockets, int beats) {
  std::vector<std::uint64_t> sequences;
  for (zmq::socket_t& socket : sockets) {
    socket.set(zmq::sockopt::subscribe, "beat/");
  }
  sequences.reserve(sockets.size());
  for (zmq::socket_t& socket : sockets) {
    sequences.push_back(next_beat(socket).sequence());
  }
  std::vector<std::string> rounds;
  int lost = 0;
  const std::uint64_t first = std::ranges::max(sequences) + 2;
  for (std::uint64_t wanted = first; wanted < first + static_cast<unsigned>(beats); ++wanted) {
    beatd::v1::Event beat;
    for (std::size_t index = 0; index < sockets.size(); ++index) {
      while (sequences[index] < wanted) {
        beat = next_beat(sockets[index]);
        lost += static_cast<int>(beat.sequence() -
                                 std::exchange(sequences[index], beat.sequence()) - 1);
      }
    }
    const std::int64_t arrived = now_ns();
    rounds.push_back(fmt::format("[{},{},{}]", arrived, beat.sent_at_ns(), beat.heard_at_ns()));
  }
  fmt::print(R"({{"lost":{},"arrived_sent_heard":[{}]}})", lost, fmt::join(rounds, ","));
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const std::vector<std::string> words(argv + 1, argv + argc);
  zmq::context_t context(1, 4096);
  if (words.at(0) == "echo") {
    echo(context);
  } else if (words[0] == "publish") {
    publish(context);
  } else if (words[0] == "ask") {
    ask(reach(context, zmq::socket_type::req, words.at(1)), std::stoi(words.at(2)));
  } else if (words[0] == "flood") {
    flood(reach(context, zmq::socket_type::dealer, words.at(1)), std::stoi(words.at(2)));
  } else {
    std::vector<zmq::socket_t> sockets(std::stoul(words.at(2)));
    std::ranges::generate(sockets, [&] { return reach(context, zmq::socket_type::sub, words[1]); });
    subscribe(std::move(sockets), std::stoi(words.at(3)));
  }
}
