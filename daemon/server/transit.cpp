#include "server/transit.hpp"

#include <deque>

#include "beatd/wire/convert.hpp"
#include "beatd/words/topics.hpp"
#include "devices/device.hpp"

namespace beatd {
namespace {

constexpr std::size_t kTripsKept = 31;
constexpr std::size_t kFewestTrips = 3;
/// On a machine that is slower than this, trips vary too much to allow for.
constexpr std::chrono::microseconds kLongestTransit{500};

}  // namespace

Transit::Transit(const std::string& events_endpoint)
    : socket_(wire::make_socket(context_, zmq::socket_type::sub)) {
  socket_.set(zmq::sockopt::subscribe, words::kStatusTopic);
  constexpr std::string_view kAnyHost = "tcp://0.0.0.0:";
  wire::connect(socket_, events_endpoint.starts_with(kAnyHost)
                             ? "tcp://127.0.0.1:" + events_endpoint.substr(kAnyHost.size())
                             : events_endpoint);
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

Transit::~Transit() {
  thread_.request_stop();
  context_.shutdown();
}

void Transit::run(const std::stop_token& stop) {
  std::deque<Nanoseconds> trips;
  while (!stop.stop_requested()) {
    zmq::message_t frame;
    v1::Event event;
    const bool is_last = zmq_msg_recv(frame.handle(), socket_.handle(), 0) >= 0 && !frame.more();
    const DaemonTime arrived = daemon_now();
    if (!is_last || !event.ParseFromArray(frame.data(), static_cast<int>(frame.size()))) {
      continue;
    }
    trips.push_back(arrived - wire::daemon_time(event.sent_at_ns()));
    if (trips.size() > kTripsKept) {
      trips.pop_front();
    }
    if (std::vector sorted(trips.begin(), trips.end()); sorted.size() >= kFewestTrips) {
      std::ranges::sort(sorted);
      // Not the median: on a busy machine that would tell of this thread, not of the trip.
      usual_ = std::min<Nanoseconds>(sorted[sorted.size() / 3], kLongestTransit);
    }
  }
}

}  // namespace beatd
