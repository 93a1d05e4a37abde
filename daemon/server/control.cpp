#include "server/control.hpp"

#include <google/protobuf/stubs/logging.h>

#include "beatd/wire/convert.hpp"

namespace beatd {
namespace {

constexpr std::size_t kLongestEnvelope = 8;
constexpr std::size_t kLongestEnvelopeFrame = 255;
constexpr std::size_t kLargestRequest = 1 << 20;
/// Shorter replies are bounded well enough by ZeroMQ's count of them.
constexpr std::size_t kCountedReply = 2048;

/// A frame whose size is in `unsent` for as long as ZeroMQ holds it.
zmq::message_t counted_frame(std::string bytes, std::shared_ptr<std::atomic<std::size_t>> unsent) {
  struct Held {
    std::string bytes;
    std::shared_ptr<std::atomic<std::size_t>> unsent;
  };
  *unsent += bytes.size();
  auto* held = new Held{std::move(bytes), std::move(unsent)};
  const auto release = [](void* /*data*/, void* hint) {
    const std::unique_ptr<Held> sent(static_cast<Held*>(hint));
    *sent->unsent -= sent->bytes.size();
  };
  return {held->bytes.data(), held->bytes.size(), release, held};
}

}  // namespace

Control::Control(zmq::context_t& context, wire::Listener& requests,
                 const Authenticator& authenticator, LiveState& state, Commander& commander,
                 Folders media)
    : requests_(requests),
      authenticator_(authenticator),
      state_(state),
      commander_(commander),
      media_(std::move(media)),
      outbox_(std::make_shared<Outbox>(context)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

Control::~Control() {
  thread_.request_stop();
  outbox_->doorbell.ring();
}

void Control::run(const std::stop_token& stop) {
  // A request that is not UTF-8 gets an error reply; protobuf need not also print one.
  const google::protobuf::LogSilencer quiet;
  while (!stop.stop_requested()) {
    const auto ready = wire::wait_readable({requests_.socket(), outbox_->doorbell.socket()},
                                           std::chrono::seconds{1});
    if (const auto message = wire::receive(requests_.socket()); message.size() > 1) {
      handle(message);
    }
    if (ready[1]) {
      flush_outbox();
    }
  }
  flush_outbox();
}

void Control::handle(const std::vector<zmq::message_t>& message) {
  // A REQ socket's envelope ends with an empty frame. A DEALER may send none.
  const auto delimiter = std::find_if(message.begin() + 1, message.end() - 1,
                                      [](const zmq::message_t& frame) { return frame.empty(); });
  const auto body = delimiter >= message.end() - 1 ? message.begin() + 1 : delimiter + 1;
  Envelope envelope;
  for (auto frame = message.begin(); frame != body && envelope.size() < kLongestEnvelope; ++frame) {
    envelope.emplace_back(frame->to_string_view().substr(0, kLongestEnvelopeFrame));
  }
  const DaemonTime now = daemon_now();
  const Peer peer = authenticator_.peer_of(*body);
  // Another machine has one account, however many connections it makes.
  Accounts::Account& account =
      accounts_.of(peer.rank == Peer::Rank::local ? envelope.front() : peer.address, now);

  v1::Request request;
  v1::Reply reply;
  try {
    if (body->size() > kLargestRequest) {
      throw Error("a request can be at most 1 MB");
    }
    if (body + 1 != message.end() ||
        !request.ParseFromArray(body->data(), static_cast<int>(body->size()))) {
      throw Error("a request must be one frame that holds a beatd.v1.Request");
    }
    account.admit(request.has_command(), now);
    if (request.has_command()) {
      hand_on(request, peer, envelope);
      return;
    }
    reply = answer_query(request, state_, caches_);
  } catch (const Error& error) {
    reply.set_error(error.what());
  }
  reply.set_tag(request.tag());
  std::string bytes = reply.SerializeAsString();
  if (bytes.size() < kCountedReply) {
    send(envelope, zmq::message_t(bytes));
  } else {
    account.charge_for_reply(bytes.size(), daemon_now() - now, now);
    send(envelope, counted_frame(std::move(bytes), account.unsent));
  }
}

void Control::hand_on(const v1::Request& request, const Peer& peer, const Envelope& envelope) {
  if (peer.rank == Peer::Rank::guest) {
    throw Error(
        "commands from another machine need a key that the daemon allows, and its curve:// "
        "endpoint; see `beatctl keygen`");
  }
  const bool confined = !media_.empty() || peer.rank != Peer::Rank::local;
  commander_.post(request.command(),
                  {.access = {confined ? std::optional(media_) : std::nullopt, peer.user}},
                  [outbox = outbox_, envelope, tag = request.tag()](v1::Reply answer) {
                    answer.set_tag(tag);
                    const std::scoped_lock lock(outbox->mutex);
                    outbox->replies.emplace_back(envelope, answer.SerializeAsString());
                    outbox->doorbell.ring();
                  });
}

void Control::flush_outbox() {
  outbox_->doorbell.clear();
  std::unique_lock lock(outbox_->mutex);
  const auto replies = std::exchange(outbox_->replies, {});
  lock.unlock();
  for (const auto& [envelope, reply] : replies) {
    send(envelope, zmq::message_t(reply));
  }
}

void Control::send(const Envelope& envelope, zmq::message_t reply) {
  wire::send(requests_.socket(), std::vector<std::string_view>(envelope.begin(), envelope.end()),
             std::move(reply));
}

}  // namespace beatd
