#include "handle.hpp"

#include <fmt/format.h>

namespace beatd::c {

beatd_position plain(const Position& position) {
  const auto text = [](std::string_view name) { return name.empty() ? "" : name.data(); };
  return {text(position.segment),
          text(position.meter),
          position.seconds,
          position.beat_phase,
          position.elapsed_seconds,
          position.elapsed_beats,
          position.bpm,
          position.heard_bpm,
          position.speed,
          position.beat_index,
          position.bar,
          position.loop_index,
          position.beat_in_bar,
          position.beats_per_bar,
          static_cast<std::int32_t>(position.state)};
}

beatd_event HeldEvent::plain() {
  payload.clear();
  for (const auto& [key, value] : event.payload) {
    payload.push_back({key.c_str(), value.c_str()});
  }
  return {event.topic.c_str(),
          event.player.c_str(),
          event.name.c_str(),
          event.id.c_str(),
          payload.data(),
          event.values.data(),
          seconds_of(event.local_time),
          event.duration_seconds,
          event.index,
          static_cast<std::int32_t>(payload.size()),
          static_cast<std::int32_t>(event.values.size()),
          static_cast<std::int32_t>(event.kind),
          event.late ? 1 : 0,
          event.unconfirmed ? 1 : 0,
          c::plain(event.position)};
}

beatd_message HeldMessage::plain() {
  beatd_message message{type,         source,    text.c_str(),
                        nullptr,      result.id, seconds_of(result.heard_at.value_or(ClientTime{})),
                        event.plain()};
  if (overview) {
    const auto count = [](const auto& list) { return static_cast<std::int32_t>(list.size()); };
    for (const auto* list : {&overview->states, &overview->stingers}) {
      std::ranges::transform(*list, std::back_inserter(names),
                             [](const std::string& name) { return name.c_str(); });
    }
    plain_overview = {overview->state.c_str(),
                      overview->segment.c_str(),
                      names.data(),
                      names.data() + overview->states.size(),
                      message.event.payload,
                      overview->peaks.data(),
                      overview->peaks_per_second,
                      overview->length_seconds,
                      overview->loop_start_seconds,
                      overview->loop_end_seconds,
                      count(overview->states),
                      count(overview->stingers),
                      message.event.payload_count,
                      count(overview->peaks)};
    message.overview = &plain_overview;
  }
  return message;
}

}  // namespace beatd::c

using namespace std::chrono_literals;

beatd::EventCallback beatd_client::queue_as(std::int32_t type, std::int32_t source) {
  return [=, this](const beatd::Event& event) { queue.push_back({type, source, {event}}); };
}

std::int32_t beatd_client::await(beatd::Ticket ticket) {
  awaited.emplace_back([this, ticket = std::move(ticket), number = ++last_number] {
    if (ticket.wait_for(0s) != std::future_status::ready) {
      return false;
    }
    const beatd::CommandResult& result = ticket.get();
    std::string text = result.error;
    for (const std::string& warning : result.warnings) {
      text += (text.empty() ? "" : "\n") + warning;
    }
    queue.push_back({result.error.empty() ? BEATD_DONE : BEATD_FAILED, number, {}, text, result});
    return true;
  });
  return last_number;
}

std::int32_t beatd_client::await(std::future<beatd::Overview> overview) {
  awaited.emplace_back([this, future = overview.share(), number = ++last_number] {
    if (future.wait_for(0s) != std::future_status::ready) {
      return false;
    }
    const beatd::Overview& answer = future.get();
    auto& message = queue.emplace_back(beatd::c::HeldMessage{
        answer.error.empty() ? BEATD_DONE : BEATD_FAILED, number, {}, answer.error, {}, answer});
    for (const auto& [name, value] : answer.parameters) {
      message.event.event.payload[name] = fmt::to_string(value);
    }
    return true;
  });
  return last_number;
}

void beatd_client::collect() {
  tell_of_connection();
  client.poll();
  if (!awaited.empty()) {
    awaited.remove_if([](const auto& answer) { return answer(); });
  }
}

void beatd_client::tell_of_connection() {
  using enum beatd::Connection;
  const beatd::Connection connection = client.health().connection;
  // A daemon that is there answers well within the first second.
  if (connection == told_ || (!told_ && connection == none && client.now() - opened_at_ < 1s)) {
    return;
  }
  told_ = connection;
  const char* words = connection == following  ? "following the daemon at {}"
                      : connection == coasting ? "the daemon at {} has gone quiet"
                      : launched_ ? "the launched daemon at {} waits for its device, or has ended"
                                  : "no daemon answers at {}; start one with `beatd play`";
  queue.push_back({BEATD_CONNECTION,
                   static_cast<std::int32_t>(connection),
                   {},
                   fmt::format(fmt::runtime(words), client.endpoint())});
}
