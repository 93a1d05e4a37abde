#include "bridge/runner.hpp"

#include "beatd/platform.hpp"

namespace beatd::bridge {

Runner::Runner(const std::string& endpoint, Nanoseconds offset, const Factory& make_output)
    : client_({.endpoint = endpoint,
               .offsets = offsets_for(offset),
               .on_connection =
                   [this](Connection connection) {
                     if (connection == Connection::none) {
                       fall_silent();
                     } else if (!connected_) {
                       cueing_.catch_up();
                     }
                     connected_ = connection != Connection::none;
                   }}),
      cueing_(
          {.on =
               [this](const std::string& topic, SubscribeOptions options, EventCallback callback) {
                 return client_.on(topic, std::move(options), std::move(callback));
               },
           .active_spans = [this](const std::string& topic) { return client_.active_spans(topic); },
           .position_at =
               [this](ClientTime time, std::string_view player) {
                 return client_.position_at(time, player);
               },
           .now = [this] { return client_.now(); }},
          offset),
      output_(make_output(cueing_)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Runner::run(const std::stop_token& stop) {
  constexpr std::chrono::microseconds kSpinFrom{300};
  constexpr std::chrono::milliseconds kLongestRest{50};
  platform::make_thread_punctual();
  Agenda& agenda = cueing_.agenda;
  while (!stop.stop_requested()) {
    client_.poll();
    const ClientTime due = agenda.next_due();
    const ClientTime wake = agenda.next_is_precise() ? due - kSpinFrom : due;
    if (client_.now() < wake) {
      client_.wait_until(std::min(wake, client_.now() + kLongestRest));
    } else {
      platform::wait_precisely(due);
      agenda.run_due(client_.now());
    }
  }
  fall_silent();
}

void Runner::fall_silent() {
  // What was about to go out goes first, so that no press comes after its release.
  cueing_.agenda.run_due(client_.now() + kPreparation);
  cueing_.release_all();
  output_->fall_silent();
}

}  // namespace beatd::bridge
