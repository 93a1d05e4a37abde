#include <fmt/core.h>

#include <map>
#include <mutex>

#include "actions.hpp"
#include "beatd/platform.hpp"
#include "beatd/wire/convert.hpp"
#include "beatd/wire/display.hpp"
#include "beatd/wire/sockets.hpp"
#include "beatd/words/topics.hpp"

namespace beatd::ctl {
namespace {

using namespace std::chrono_literals;

class Watcher {
 public:
  explicit Watcher(const Options& options)
      : options_(options),
        filter_(options.topics),
        client_({.endpoint = options.endpoint, .offsets = options.offsets}) {
    for (const words::Topic& topic : filter_.feeds()) {
      const EventCallback show = [this,
                                  writer = std::make_shared<wire::EventWriter>(topic.lead_text)](
                                     const Event& event) { show_event(*writer, event); };
      subscriptions_.push_back(client_.on(topic.selector.topic_start() + "/" + topic.selector.name,
                                          {topic.lead, show, show, show, Delivery::timer}, show));
    }
  }

  void run() {
    const ClientTime started = client_.now();
    bool absent = false;
    while (!platform::stop_requested() && !done()) {
      const bool none = client_.health().connection == Connection::none;
      if (none != absent && (!none || client_.now() - started > 1s)) {
        absent = none;
        fmt::print(stderr, "beatctl: {} {}\n",
                   none ? "waiting for a daemon, or for its audio device, at" : "connected to",
                   options_.endpoint);
      }
      show_status(!none);
    }
  }

 private:
  bool done() {
    const std::scoped_lock lock(mutex_);
    return options_.count > 0 && shown_ >= options_.count;
  }

  /// [timer thread]
  void show_event(wire::EventWriter& writer, const Event& event) {
    const auto fired_at = client_.daemon_time(client_.now());
    if (auto message = writer.write(event); message && filter_.wants(message->topic())) {
      message->set_sent_at_ns(wire::to_ns(fired_at.value_or(DaemonTime{})));
      message->set_fired_at_ns(message->sent_at_ns());
      show(*message);
    }
  }

  /// Status messages are not in the plan, so they come from a plain subscription.
  void show_status(bool connected) {
    if (filter_.wants_status() && connected && !status_connected_) {
      v1::Request request;
      request.mutable_status();
      status_.set(zmq::sockopt::subscribe, words::kStatusTopic);
      wire::connect(status_,
                    wire::events_endpoint(options_.endpoint, ask(options_, request).status()));
      status_connected_ = true;
    }
    wire::wait_readable({status_}, 50ms);
    v1::Event event;
    if (const auto frames = wire::receive(status_);
        !frames.empty() && event.ParseFromString(frames.back().to_string())) {
      show(event);
    }
  }

  void show(const v1::Event& event) {
    const std::scoped_lock lock(mutex_);
    if (options_.count == 0 || shown_++ < options_.count) {
      print_line(options_.json ? wire::to_json(event) : wire::describe(event));
    }
  }

  const Options& options_;
  const words::TopicFilter filter_;
  zmq::context_t context_;
  zmq::socket_t status_ = wire::make_socket(context_, zmq::socket_type::sub);
  bool status_connected_ = false;
  std::mutex mutex_;
  std::size_t shown_ = 0;
  Client client_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace

void watch(const Options& options) {
  platform::catch_stop_signals();
  Watcher(options).run();
}

}  // namespace beatd::ctl
