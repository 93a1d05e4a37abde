#include "server/parent_link.hpp"

#include <array>

namespace beatd {

ParentLink::ParentLink(const std::string& endpoint)
    : socket_(wire::make_socket(context_, zmq::socket_type::push)),
      monitor_(wire::make_socket(context_, zmq::socket_type::pair)) {
  zmq_socket_monitor(socket_.handle(), "inproc://lifeline",
                     ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_CLOSED);
  monitor_.connect("inproc://lifeline");
  socket_.set(zmq::sockopt::linger, 200);
  socket_.set(zmq::sockopt::reconnect_ivl, -1);
  wire::connect(socket_, endpoint);
}

ParentLink::~ParentLink() { zmq_socket_monitor(socket_.handle(), nullptr, 0); }

bool ParentLink::is_cut() { return !wire::receive(monitor_).empty(); }

void ParentLink::tell(std::string_view outcome, std::string_view text) {
  wire::send(socket_, std::array{outcome, text});
}

}  // namespace beatd
