#include "link.hpp"

#include <fmt/core.h>

#include <cstring>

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

}  // namespace

zmq::context_t& shared_context() {
  static auto* const context = new zmq::context_t(1, 65'535);
  return *context;
}

Link::Link(std::string endpoint, zmq::socket_ref lifeline, Follower& follower,
           Follower::Clock clock, Failure on_failure)
    : endpoint_(std::move(endpoint)),
      lifeline_(lifeline),
      follower_(follower),
      clock_(std::move(clock)),
      on_failure_(std::move(on_failure)),
      doorbell_(shared_context()) {
  open_sockets();
  wire::connect(control_, endpoint_);
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

Link::~Link() {
  thread_.request_stop();
  doorbell_.ring();
}

void Link::open_sockets() {
  static std::atomic<std::uint64_t> monitors{0};
  const std::string address = fmt::format("inproc://monitor-{}", ++monitors);
  if (control_) {
    zmq_socket_monitor(control_.handle(), nullptr, 0);
  }
  control_ = wire::make_socket(shared_context(), zmq::socket_type::dealer);
  zmq_socket_monitor(
      control_.handle(), address.c_str(),
      ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH);
  monitor_ = wire::make_socket(shared_context(), zmq::socket_type::pair);
  monitor_.connect(address);
  events_ = wire::make_socket(shared_context(), zmq::socket_type::sub);
  events_.set(zmq::sockopt::subscribe, words::kPlanTopic);
  events_.set(zmq::sockopt::subscribe, words::kStatusTopic);
  connected_ = events_connected_ = false;
  wants_told_ = 0;
}

void Link::start_over(bool connect) {
  // New sockets, so that nothing queued for the old daemon reaches the next.
  open_sockets();
  if (connect) {
    wire::connect(control_, endpoint_);
  }
  session_ = {};
  follower_.learn({});
  for (auto& [tag, command] : std::exchange(unanswered_, {})) {
    fail(command, "the daemon went away before it answered");
  }
}

void Link::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    try {
      turn();
    } catch (const std::exception& error) {
      on_failure_(error.what());
      session_ = {};
      follower_.learn({});
      wire::wait_readable({doorbell_.socket()}, 1s);
    }
  }
  // A last command, such as stop, still leaves: ZeroMQ sends it after we have gone.
  send_commands(true);
  control_.set(zmq::sockopt::linger, unanswered_.empty() ? 0 : kFarewellLingerMs);
  zmq_socket_monitor(control_.handle(), nullptr, 0);
  for (auto& [tag, command] : unanswered_) {
    fail(command, "the client was closed before the daemon answered");
  }
}

void Link::turn() {
  const Nanoseconds wait = connected_ ? session_.next_due() - clock_() : kLongestTurn;
  wire::wait_readable(
      {control_, events_, monitor_, doorbell_.socket()},
      std::chrono::ceil<std::chrono::milliseconds>(std::min<Nanoseconds>(wait, kLongestTurn)));
  read_replies();
  read_events();
  doorbell_.clear();
  bool lost = session_.over();
  bool refused = false;
  for (auto note = wire::receive(monitor_); !note.empty(); note = wire::receive(monitor_)) {
    std::uint16_t what = 0;
    std::memcpy(&what, note[0].data(), sizeof what);
    lost = lost || (what == ZMQ_EVENT_DISCONNECTED && connected_);
    refused = refused || what == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH;
    connected_ = what == ZMQ_EVENT_HANDSHAKE_SUCCEEDED;
  }
  const bool is_back = lifeline_ && !wire::receive(lifeline_).empty();
  if (lost || refused || is_back) {
    read_replies();
    start_over(is_back || !lifeline_);  // ZeroMQ would not try again after a refusal.
  }
  if (auto known = session_.news(clock_())) {
    follower_.learn(std::move(*known));
  }
  send_commands(false);
  if (refused) {
    throw Error("the daemon does not allow this key; give it the one that `beatctl keygen` prints");
  }
  if (!events_connected_ && !session_.status().run_id().empty()) {
    wire::connect(events_, wire::events_endpoint(endpoint_, session_.status()));
    events_connected_ = true;
  }
  if (const auto request = connected_ ? session_.next_request(clock_()) : std::nullopt) {
    transmit(*request);
  }
}

void Link::read_replies() {
  for (auto frames = wire::receive(control_); !frames.empty(); frames = wire::receive(control_)) {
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
  for (auto frames = wire::receive(events_); !frames.empty(); frames = wire::receive(events_)) {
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
    for (; wants_told_ < wanted_.size(); ++wants_told_) {
      events_.set(zmq::sockopt::subscribe,
                  fmt::format("{}feature//{}", words::kWantTopic, wanted_[wants_told_]));
    }
  }
  const ClientTime now = clock_();
  const ViewCell::Reader view(follower_.views());
  // Through an outage TCP would hold a command, and deliver it long after its moment.
  const bool in_touch = connected_ && session_.sync().ready() &&
                        view->known.health.connection != Connection::coasting;
  for (; !unsent_.empty(); unsent_.pop_front()) {
    Outgoing& next = unsent_.front();
    v1::Request& request = next.request;
    request.set_tag(next_tag_++);
    if (next.not_before) {
      request.mutable_command()->mutable_when()->set_heard_at_ns(wire::to_ns(
          session_.sync().estimate().to_daemon(*next.not_before - view->offsets.audio)));
    }
    if ((in_touch || (leaving && !next.not_before)) && transmit(request)) {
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
  return wire::send(control_, std::array<std::string_view, 2>{"", bytes});
}

void Link::fail(const Outgoing& outgoing, const std::string& error) {
  v1::Reply reply;
  reply.set_error(error);
  outgoing.answer(reply);
}

}  // namespace beatd::client
