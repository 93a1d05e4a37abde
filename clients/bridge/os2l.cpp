#include "bridge/os2l.hpp"

#include <spdlog/spdlog.h>

#include <deque>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "beatd/wire/sockets.hpp"

namespace beatd::bridge {
namespace {

class Os2lConnection {
 public:
  explicit Os2lConnection(const HostPort& to) : name_(to.text()) { connect(); }

  void send(const std::string& json) {
    // An empty message tells of a connection or its end. Anything else is feedback.
    for (auto note = wire::receive(socket_); !note.empty(); note = wire::receive(socket_)) {
      if (note.back().empty() && peer_.empty()) {
        peer_ = note.front().to_string();
      } else if (note.back().empty()) {
        connect();
      }
    }
    if (std::exchange(connected_, !peer_.empty()) != !peer_.empty()) {
      spdlog::info("OS2L at {}: {}", name_,
                   peer_.empty() ? "nothing answers; still trying" : "connected");
    }
    try {
      if (!peer_.empty() && !wire::send(socket_, std::array<std::string_view, 2>{peer_, json})) {
        connect();
      }
    } catch (const zmq::error_t&) {
      connect();
    }
  }

 private:
  /// A stream socket keeps trying until it is connected, but does not start again after that.
  void connect() {
    peer_.clear();
    socket_ = wire::make_socket(context_, zmq::socket_type::stream);
    socket_.set(zmq::sockopt::immediate, true);
    socket_.set(zmq::sockopt::ipv6, name_.starts_with('['));
    socket_.set(zmq::sockopt::connect_timeout, 1000);
    // With a cable out, TCP would keep every beat for the receiver's return.
    socket_.set(zmq::sockopt::tcp_maxrt, 500);
    socket_.set(zmq::sockopt::linger, 100);
    wire::connect(socket_, "tcp://" + name_);
  }

  std::string name_;
  zmq::context_t context_;
  zmq::socket_t socket_;
  std::string peer_;
  std::optional<bool> connected_;
};

std::string os2l_text(const nlohmann::ordered_json& message) {
  return message.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

class Os2lOutput final : public Output {
 public:
  Os2lOutput(const Os2lSettings& settings, Cueing& cueing, Os2lSender send)
      : cueing_(cueing), send_(std::move(send)), gap_(settings.gap) {
    cueing.on("beat/" + settings.player + "/", [this](const Event& beat, ClientTime due) {
      const Position& at = beat.position;
      const bool change = std::exchange(next_beat_, at.beat_index + 1) != at.beat_index ||
                          std::abs(bpm_ - at.heard_bpm) > 0.005;
      bpm_ = at.heard_bpm;
      const std::string json = os2l_text({{"evt", "beat"},
                                          {"change", change},
                                          {"pos", at.beat_index},
                                          {"bpm", std::round(bpm_ * 100) / 100}});
      cueing_.agenda.add(due, [this, json] { send_spaced(json); });
    });
    for (const Os2lRoute& route : settings.routes) {
      cueing.on_button(route.topic_for(settings), route.hold, [this, route](const Event& event) {
        const auto button = [&](const char* state) {
          nlohmann::ordered_json json{
              {"evt", "btn"}, {"name", text_of(fill_value(route.name, event))}, {"state", state}};
          if (!route.page.empty()) {
            json["page"] = route.page;
          }
          return os2l_text(json);
        };
        return Cueing::Button{button("on"),
                              [this, on = button("on"), off = button("off")] {
                                if (!send_spaced(on)) {
                                  unneeded_.insert(off);
                                }
                              },
                              [this, off = button("off")] {
                                if (unneeded_.erase(off) == 0) {
                                  send_spaced(off, SIZE_MAX);
                                }
                              }};
      });
    }
  }

  void fall_silent() override {
    for (; !waiting_.empty(); waiting_.pop_front()) {
      std::this_thread::sleep_for(gap_);
      send_(waiting_.front());
    }
  }

 private:
  /// QLC+ takes all that one read gives it for one message.
  bool send_spaced(const std::string& json, std::size_t most_waiting = 32) {
    if (waiting_.size() >= most_waiting) {
      return false;
    }
    waiting_.push_back(json);
    if (!in_gap_) {
      send_next();
    }
    return true;
  }

  void send_next() {
    in_gap_ = !waiting_.empty();
    if (in_gap_) {
      send_(waiting_.front());
      waiting_.pop_front();
      cueing_.agenda.add(
          cueing_.music.now() + gap_, [this] { send_next(); }, Agenda::Timing::rough);
    }
  }

  Cueing& cueing_;
  Os2lSender send_;
  Nanoseconds gap_;
  std::deque<std::string> waiting_;
  std::set<std::string> unneeded_;  ///< The releases of presses that were dropped.
  bool in_gap_ = false;
  std::optional<std::int64_t> next_beat_;
  double bpm_ = 0;
};

}  // namespace

Os2lSender os2l_socket(const HostPort& to) {
  return [connection = std::make_shared<Os2lConnection>(to)](const std::string& json) {
    connection->send(json);
  };
}

std::unique_ptr<Output> os2l_output(const Os2lSettings& settings, Cueing& cueing, Os2lSender send) {
  return std::make_unique<Os2lOutput>(settings, cueing, std::move(send));
}

}  // namespace beatd::bridge
