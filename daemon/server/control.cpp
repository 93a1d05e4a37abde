#include "server/control.hpp"

#include <google/protobuf/stubs/logging.h>

#include "beatd/wire/convert.hpp"
#include "server/queries.hpp"

namespace beatd {
namespace {

constexpr std::size_t kLongestEnvelope = 8;

}  // namespace

Control::Control(zmq::context_t& context, Listener& requests, LiveState& state,
                 Commander& commander)
    : requests_(requests),
      state_(state),
      commander_(commander),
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
    wire::wait_readable({requests_.socket(), outbox_->doorbell.socket()}, std::chrono::seconds{1});
    if (const auto message = wire::receive(requests_.socket()); !message.empty()) {
      handle(message);
    }
    flush_outbox();
  }
  flush_outbox();
}

void Control::handle(const std::vector<zmq::message_t>& message) {
  // A REQ socket's envelope ends with an empty frame. A DEALER may send none.
  const auto delimiter = std::find_if(message.begin() + 1, message.end() - 1,
                                      [](const zmq::message_t& frame) { return frame.empty(); });
  const auto body = delimiter >= message.end() - 1 ? message.begin() + 1 : delimiter + 1;
  Frames frames;
  for (auto frame = message.begin(); frame != body && frames.size() < kLongestEnvelope; ++frame) {
    frames.push_back(frame->to_string());
  }

  v1::Request request;
  v1::Reply reply;
  if (body + 1 != message.end() ||
      !request.ParseFromArray(body->data(), static_cast<int>(body->size()))) {
    reply.set_error("a request must be one frame that holds a beatd.v1.Request");
  } else if (request.has_command()) {
    commander_.post(request.command(),
                    [outbox = outbox_, frames, tag = request.tag()](v1::Reply answer) mutable {
                      answer.set_tag(tag);
                      frames.push_back(answer.SerializeAsString());
                      const std::scoped_lock lock(outbox->mutex);
                      outbox->replies.push_back(std::move(frames));
                      outbox->doorbell.ring();
                    });
    return;
  } else {
    reply = answer_query(request);
  }
  reply.set_tag(request.tag());
  frames.push_back(reply.SerializeAsString());
  send(frames);
}

v1::Reply Control::answer_query(const v1::Request& request) {
  v1::Reply reply;
  try {
    if (request.has_position()) {
      *reply.mutable_position() = answer(request.position(), state_.timeline(), daemon_now());
    } else if (request.has_status()) {
      *reply.mutable_status() = state_.status();
    } else if (request.has_time()) {
      reply.set_time_ns(wire::to_ns(daemon_now()));
    } else if (request.has_judge()) {
      *reply.mutable_judgement() = answer(request.judge(), state_.timeline(), daemon_now());
    } else if (request.has_snapshot()) {
      *reply.mutable_snapshot()->mutable_plan() = state_.shelf()->plan;
      *reply.mutable_snapshot()->mutable_clock() = wire::to_proto(state_.timeline().clock);
      *reply.mutable_snapshot()->mutable_status() = state_.status();
    } else if (request.has_catalogue()) {
      *reply.mutable_catalogue() = catalogue_of(request.catalogue(), state_.repertoires());
    } else if (request.has_overview()) {
      *reply.mutable_overview() = answer(request.overview(), state_.timeline(),
                                         state_.repertoires(), waveforms_, daemon_now());
    } else if (request.has_score()) {
      *reply.mutable_score() = answer(request.score(), *state_.shelf());
    } else {
      throw Error("the request asks for nothing that this daemon knows");
    }
  } catch (const Error& error) {
    reply.set_error(error.what());
  }
  return reply;
}

void Control::flush_outbox() {
  outbox_->doorbell.clear();
  std::unique_lock lock(outbox_->mutex);
  const auto replies = std::exchange(outbox_->replies, {});
  lock.unlock();
  for (const Frames& frames : replies) {
    send(frames);
  }
}

void Control::send(const Frames& frames) {
  wire::send(requests_.socket(), std::vector<std::string_view>(frames.begin(), frames.end()));
}

}  // namespace beatd
