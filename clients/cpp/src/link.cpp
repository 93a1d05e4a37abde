#include "link.hpp"

#include <fmt/core.h>

#include "beatd/wire/convert.hpp"
#include "beatd/words/text.hpp"
#include "beatd/words/topics.hpp"

namespace beatd::client {
namespace {

using namespace std::chrono_literals;

/// How long a command waits for a connection. Any later it would be a surprise, not a command.
constexpr auto kCommandPatience = 1s;
constexpr auto kReplyPatience = 120s;
constexpr auto kLongestTurn = 100ms;
constexpr int kFarewellLingerMs = 1000;
/// The pause before connecting again doubles, from the first to the second, until a plan has come.
constexpr std::chrono::milliseconds kShortestRetryPause = 25ms;
constexpr std::chrono::milliseconds kLongestRetryPause = 1s;

}  // namespace

Link::Sockets::Sockets()
    : control(wire::make_socket(shared_context(), zmq::socket_type::dealer)),
      monitor(control, ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH |
                           ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_CLOSED),
      events(wire::make_socket(shared_context(), zmq::socket_type::sub)) {
  events.set(zmq::sockopt::subscribe, words::kPlanTopic);
  events.set(zmq::sockopt::subscribe, words::kStatusTopic);
}

Link::Link(std::string endpoint, std::unique_ptr<Lifeline> lifeline, Follower& follower,
           Follower::Clock clock, Failure on_failure)
    : endpoint_(std::move(endpoint)),
      lifeline_(std::move(lifeline)),
      follower_(follower),
      clock_(std::move(clock)),
      on_failure_(std::move(on_failure)),
      doorbell_(shared_context()) {
  connect();
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

Link::~Link() {
  thread_.request_stop();
  doorbell_.ring();
}

bool Link::may_connect() const { return !lifeline_ || lifeline_->daemon_expected(); }

void Link::connect() {
  auto sockets = std::make_unique<Sockets>();
  if (lifeline_) {
    // By itself, ZeroMQ would take what is queued to whichever daemon has the port next.
    sockets->control.set(zmq::sockopt::reconnect_ivl, -1);
  }
  sockets->may_command = !lifeline_;
  wire::connect(sockets->control, endpoint_);
  sockets_ = std::move(sockets);
}

void Link::disconnect() {
  sockets_.reset();
  session_ = {};
  for (auto& [tag, command] : std::exchange(unanswered_, {})) {
    fail(command, "the connection to the daemon was lost before it answered");
  }
  retry_pause_ = std::clamp(2 * retry_pause_, kShortestRetryPause, kLongestRetryPause);
  retry_at_ = clock_() + retry_pause_;
  follower_.learn({});
}

void Link::run(const std::stop_token& stop) {
  for (bool failed = false; !stop.stop_requested();) {
    try {
      // This is not in the handler, because it can throw too.
      if (std::exchange(failed, false)) {
        disconnect();
      }
      turn();
    } catch (const std::exception& error) {
      on_failure_(error.what());
      failed = true;
      std::this_thread::sleep_for(kShortestRetryPause);
    }
  }
  // A last command, such as stop, still leaves: ZeroMQ sends it after we have gone.
  send_commands(true);
  if (sockets_ && !unanswered_.empty()) {
    sockets_->control.set(zmq::sockopt::linger, kFarewellLingerMs);
  }
  for (auto& [tag, command] : unanswered_) {
    fail(command, "the client was closed before the daemon answered");
  }
}

void Link::turn() {
  if (sockets_) {
    receive();
  } else {
    wire::wait_readable({doorbell_.socket()}, may_connect() ? kShortestRetryPause : kLongestTurn);
  }
  doorbell_.clear();
  if (lifeline_) {
    check_daemon();
  }
  if (sockets_) {
    follow();
  } else if (clock_() >= retry_at_ && may_connect()) {
    connect();
  }
  send_commands(false);
  if (sockets_ && sockets_->connected) {
    if (const auto request = session_.next_request(clock_())) {
      transmit(*request);
    }
  }
}

void Link::receive() {
  Sockets& sockets = *sockets_;
  const Nanoseconds wait = sockets.connected ? session_.next_due() - clock_() : kLongestTurn;
  wire::wait_readable(
      {sockets.control, sockets.events, sockets.monitor.socket(), doorbell_.socket()},
      std::chrono::ceil<std::chrono::milliseconds>(std::min<Nanoseconds>(wait, kLongestTurn)));
  read_replies();
  read_events();
  bool lost = session_.over();
  while (const auto event = sockets.monitor.next_event()) {
    if (*event == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH) {
      throw Error(
          "the daemon does not allow this key; give it the one that `beatctl keygen` prints");
    }
    const bool succeeded = *event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED;
    // ZeroMQ repeats an attempt that fails, except for a launched daemon.
    lost = lost || (!succeeded && (sockets.connected || lifeline_));
    sockets.connected = succeeded;
  }
  if (lost) {
    read_replies();
    disconnect();
  }
}

void Link::check_daemon() {
  if (lifeline_->update()) {
    retry_pause_ = {};
    disconnect();
  } else if (const std::string& run_id = session_.status().run_id(); sockets_ && !run_id.empty()) {
    sockets_->may_command = lifeline_->accept_run(run_id);
    if (!sockets_->may_command) {
      disconnect();
    }
  }
}

void Link::follow() {
  if (auto known = session_.news(clock_())) {
    if (known->timeline.plan) {
      retry_pause_ = {};
    }
    follower_.learn(std::move(*known));
  }
  if (!sockets_->events_connected && !session_.status().run_id().empty()) {
    wire::connect(sockets_->events, wire::events_endpoint(endpoint_, session_.status()));
    sockets_->events_connected = true;
  }
}

void Link::read_replies() {
  const zmq::socket_ref control = sockets_->control;
  for (auto frames = wire::receive(control); !frames.empty(); frames = wire::receive(control)) {
    const ClientTime now = clock_();
    v1::Reply reply;
    if (!reply.ParseFromArray(frames.back().data(), static_cast<int>(frames.back().size()))) {
      throw Error(fmt::format("what answers at {} is not beatd", endpoint_));
    }
    auto command = unanswered_.extract(reply.tag());
    if (!command) {
      session_.on_reply(reply, now);
    } else {
      command.mapped().answer(reply);
    }
  }
}

CommandResult Link::result_of(const v1::Reply& reply) {
  if (!reply.has_receipt()) {
    on_failure_(reply.error());
    return {.error = reply.error()};
  }
  const v1::Receipt& receipt = reply.receipt();
  const ClientTime heard_at =
      session_.sync().estimate().to_client(wire::daemon_time(receipt.heard_at_ns())) +
      ViewCell::Reader(follower_.views())->offsets.audio;
  return {.id = receipt.id(),
          .heard_at = receipt.held() ? std::nullopt : std::optional(heard_at),
          .warnings = {receipt.warnings().begin(), receipt.warnings().end()}};
}

void Link::read_events() {
  const zmq::socket_ref events = sockets_->events;
  for (auto frames = wire::receive(events); !frames.empty(); frames = wire::receive(events)) {
    v1::Event event;
    if (event.ParseFromArray(frames.back().data(), static_cast<int>(frames.back().size()))) {
      session_.on_event(event, clock_());
    }
  }
}

Ticket Link::send(v1::Command command, std::optional<ClientTime> not_before) {
  v1::Request request;
  *request.mutable_command() = std::move(command);
  const auto result = std::make_shared<std::promise<CommandResult>>();
  Ticket ticket = result->get_future();
  ask(
      std::move(request),
      [this, result](const v1::Reply& reply) { result->set_value(result_of(reply)); }, not_before);
  return ticket;
}

void Link::ask(v1::Request request, Answer answer, std::optional<ClientTime> not_before) {
  {
    const std::scoped_lock lock(mutex_);
    inbox_.push_back({std::move(request), std::move(answer), not_before, clock_()});
  }
  doorbell_.ring();
}

void Link::want(std::string_view feature) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::find(wanted_, feature) == wanted_.end()) {
    wanted_.emplace_back(feature);
    doorbell_.ring();
  }
}

Ticket Link::refuse(const std::string& error) {
  on_failure_(error);
  std::promise<CommandResult> result;
  result.set_value({.error = error});
  return result.get_future();
}

void Link::send_commands(bool leaving) {
  {
    const std::scoped_lock lock(mutex_);
    std::ranges::move(inbox_, std::back_inserter(unsent_));
    inbox_.clear();
    for (; sockets_ && sockets_->wants_told < wanted_.size(); ++sockets_->wants_told) {
      sockets_->events.set(zmq::sockopt::subscribe, fmt::format("{}feature//{}", words::kWantTopic,
                                                                wanted_[sockets_->wants_told]));
    }
  }
  const ClientTime now = clock_();
  const ViewCell::Reader view(follower_.views());
  const bool may_command = sockets_ && sockets_->may_command;
  // Through an outage TCP would hold a command, and deliver it long after its moment.
  const bool in_touch = may_command && sockets_->connected && session_.sync().ready() &&
                        view->known.health.connection != Connection::coasting;
  for (; !unsent_.empty(); unsent_.pop_front()) {
    Outgoing& next = unsent_.front();
    v1::Request& request = next.request;
    request.set_tag(next_tag_++);
    if (next.not_before) {
      request.mutable_command()->mutable_when()->set_heard_at_ns(wire::to_ns(
          session_.sync().estimate().to_daemon(*next.not_before - view->offsets.audio)));
    }
    if ((in_touch || (may_command && leaving && !next.not_before)) && transmit(request)) {
      const std::uint64_t tag = request.tag();
      unanswered_.emplace(tag, std::move(next));
    } else if (leaving || now - next.given_at > kCommandPatience) {
      fail(next, fmt::format("no daemon answers at {}", words::printable(endpoint_)));
    } else {
      break;
    }
  }
  while (!unanswered_.empty() && now - unanswered_.begin()->second.given_at > kReplyPatience) {
    fail(unanswered_.begin()->second, "the daemon did not answer");
    unanswered_.erase(unanswered_.begin());
  }
}

bool Link::transmit(const v1::Request& request) {
  const std::string bytes = request.SerializeAsString();
  return wire::send(sockets_->control, std::array<std::string_view, 2>{"", bytes});
}

void Link::fail(const Outgoing& outgoing, const std::string& error) {
  v1::Reply reply;
  reply.set_error(error);
  outgoing.answer(reply);
}

}  // namespace beatd::client
