#include "lifeline.hpp"

namespace beatd::client {

Lifeline::Lifeline()
    : socket_(wire::make_socket(shared_context(), zmq::socket_type::pull)),
      monitor_(socket_, ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_DISCONNECTED) {}

bool Lifeline::update() {
  bool new_run = false;
  while (!wire::receive(socket_).empty()) {
    new_run = true;
    run_id_.clear();
    port_taken_ = false;
  }
  while (const auto event = monitor_.next_event()) {
    connections_ += *event == ZMQ_EVENT_ACCEPTED ? 1 : -1;
  }
  return new_run;
}

bool Lifeline::accept_run(const std::string& run_id) {
  if (run_id_.empty() && daemon_expected()) {
    run_id_ = run_id;
  }
  port_taken_ = run_id != run_id_;
  return !port_taken_;
}

}  // namespace beatd::client
