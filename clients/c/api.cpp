#include "handle.hpp"

namespace {

using beatd::Error;
using beatd::c::HeldEvent;

thread_local std::string last_error;

template <class Call, class Result = std::int32_t>
Result guarded(Call call, Result failed = -1) noexcept {
  try {
    return call();
  } catch (const std::exception& error) {
    last_error = error.what();
    return failed;
  }
}

template <class Value>
Value& given(Value* pointer) {
  return pointer != nullptr ? *pointer : throw Error("an argument is NULL that must not be");
}

/// Runs `call(client)` under the client's lock.
template <class Call>
std::int32_t locked(beatd_client* client, Call call) {
  return guarded([&] {
    const std::scoped_lock lock(given(client).mutex);
    return call(*client);
  });
}

const char* or_else(const char* text, const char* otherwise) {
  return text != nullptr && *text != '\0' ? text : otherwise;
}

beatd::Nanoseconds length_of(double seconds) {
  return std::abs(seconds) < 4e9 ? beatd::nanoseconds(seconds)
                                 : throw Error("a time is out of range");
}

beatd::ClientTime time_of(double seconds) { return beatd::ClientTime{length_of(seconds)}; }

beatd::Lead lead_of(double seconds, double beats) {
  beatd::Lead lead{beatd::Beats{beats}};
  lead.time = beatd::Lead{beatd::Seconds{seconds}}.time;
  return lead;
}

template <class Item>
std::span<Item> items(Item* first, std::int32_t count) {
  return count > 0 ? std::span(&given(first), static_cast<std::size_t>(count)) : std::span<Item>{};
}

std::vector<std::string> words_of(const char* const* words, std::int32_t count) {
  std::vector<std::string> list;
  std::ranges::transform(items(words, count), std::back_inserter(list),
                         [](const char* word) { return &given(word); });
  return list;
}

beatd::Windows windows_of(const beatd_window* windows, std::int32_t count) {
  beatd::Windows list;
  for (const beatd_window& window : items(windows, count)) {
    list.push_back({&given(window.name), length_of(window.within)});
  }
  return list.empty() ? beatd::default_windows() : list;
}

std::int32_t give(const std::optional<beatd::Position>& position, beatd_position* out) {
  given(out) = position ? beatd::c::plain(*position) : beatd::c::plain({});
  return position ? 1 : 0;
}

std::int32_t give(std::optional<beatd::Judgement> judgement, beatd_judgement* out) {
  thread_local HeldEvent target;
  thread_local std::string window;
  if (judgement) {
    target.event = std::move(judgement->target);
    window = judgement->window;
    given(out) = {window.c_str(), beatd::to_seconds(judgement->error), judgement->hit ? 1 : 0,
                  target.plain()};
  }
  return judgement ? 1 : 0;
}

std::int32_t give(std::vector<beatd::Event> events, std::vector<HeldEvent>& held,
                  std::span<beatd_event> out) {
  held.resize(std::min(events.size(), out.size()));
  for (std::size_t index = 0; index < held.size(); ++index) {
    held[index].event = std::move(events[index]);
    out[index] = held[index].plain();
  }
  return static_cast<std::int32_t>(events.size());
}

template <class Map>
auto& numbered(Map& map, std::int32_t number) {
  return map.contains(number) ? map.at(number)
                              : throw Error("no subscription or lane has that number");
}

}  // namespace

const char* beatd_version() { return BEATD_VERSION; }
const char* beatd_last_error() { return last_error.c_str(); }
double beatd_now() { return beatd::c::seconds_of(beatd::ClientTime::clock::now()); }

beatd_client* beatd_open(const char* endpoint) {
  return guarded(
      [&] { return new beatd_client(beatd::Client({.endpoint = or_else(endpoint, "")})); },
      static_cast<beatd_client*>(nullptr));
}

beatd_client* beatd_launch(const char* show, const char* const* arguments, int32_t count,
                           const char* program) {
  return guarded(
      [&] {
        return new beatd_client(
            beatd::Client::launch(or_else(show, ""),
                                  {words_of(arguments, count), or_else(program, "")}),
            true);
      },
      static_cast<beatd_client*>(nullptr));
}

void beatd_close(beatd_client* client) { delete client; }

int32_t beatd_subscribe(beatd_client* client, const char* topic, double lead_seconds,
                        double lead_beats, int32_t skip_stale) {
  return locked(client, [&](beatd_client& own) {
    const std::int32_t number = ++own.last_number;
    const beatd::SubscribeOptions options{
        lead_of(lead_seconds, lead_beats),
        own.queue_as(BEATD_RETIMED, number),
        own.queue_as(BEATD_HELD, number),
        own.queue_as(BEATD_CANCELLED, number),
        beatd::Delivery::poll,
        skip_stale != 0 ? beatd::AfterHitch::skip : beatd::AfterHitch::catch_up};
    own.subscriptions.emplace(
        number, own.client.on(&given(topic), options, own.queue_as(BEATD_EVENT, number)));
    return number;
  });
}

int32_t beatd_set_lead(beatd_client* client, int32_t subscription, double lead_seconds,
                       double lead_beats) {
  return locked(client, [&](beatd_client& own) {
    return numbered(own.subscriptions, subscription).set_lead(lead_of(lead_seconds, lead_beats)), 0;
  });
}

void beatd_unsubscribe(beatd_client* client, int32_t subscription) {
  locked(client, [&](beatd_client& own) {
    own.subscriptions.erase(subscription);
    own.lanes.erase(subscription);
    std::erase_if(own.queue, [&](const auto& message) {
      return message.type <= BEATD_MISSED && message.source == subscription;
    });
    return 0;
  });
}

int32_t beatd_poll(beatd_client* client, beatd_message* message) {
  return locked(client, [&](beatd_client& own) {
    if (given(message); own.queue.empty()) {
      own.collect();
    }
    if (own.queue.empty()) {
      return 0;
    }
    thread_local beatd::c::HeldMessage held;
    held = std::move(own.queue.front());
    own.queue.pop_front();
    *message = held.plain();
    return 1;
  });
}

void beatd_wait(beatd_client* client, double seconds) {
  // Answers wake nobody, so they are looked for often.
  const std::int32_t milliseconds = locked(client, [](beatd_client& own) {
    return !own.queue.empty() ? 0 : own.awaited.empty() ? 100 : 2;
  });
  guarded([&] {
    return given(client).client.wait_until(
               time_of(beatd_now() + std::min(seconds, milliseconds / 1000.0))),
           0;
  });
}

int32_t beatd_get_position(beatd_client* client, const char* player, beatd_position* position) {
  return guarded(
      [&] { return give(given(client).client.position(or_else(player, "main")), position); });
}

int32_t beatd_get_position_at(beatd_client* client, const char* player, double time,
                              beatd_position* position) {
  return guarded([&] {
    return give(given(client).client.position_at(time_of(time), or_else(player, "main")), position);
  });
}

int32_t beatd_get_feature(beatd_client* client, const char* player, const char* name, double time,
                          const float** values, const char** label) {
  thread_local beatd::Reading held;
  return guarded([&] {
    held = given(client)
               .client
               .feature(&given(name), time != 0 ? std::optional(time_of(time)) : std::nullopt,
                        or_else(player, "main"))
               .value_or(beatd::Reading{});
    given(values) = held.values.data();
    given(label) = held.label.c_str();
    return static_cast<std::int32_t>(held.values.size());
  });
}

int32_t beatd_upcoming(beatd_client* client, const char* topic, double seconds, beatd_event* events,
                       int32_t capacity) {
  thread_local std::vector<HeldEvent> held;
  return guarded([&] {
    return give(given(client).client.upcoming(&given(topic), length_of(seconds)), held,
                items(events, capacity));
  });
}

int32_t beatd_active_spans(beatd_client* client, const char* topic, beatd_event* events,
                           int32_t capacity) {
  thread_local std::vector<HeldEvent> held;
  return guarded([&] {
    return give(given(client).client.active_spans(or_else(topic, "cue/")), held,
                items(events, capacity));
  });
}

int32_t beatd_score_marks(beatd_client* client, const char* player, int32_t kind,
                          double from_seconds, double to_seconds, beatd_mark* marks,
                          int32_t capacity) {
  thread_local std::shared_ptr<const beatd::Score> score;
  return guarded([&] {
    const bool sane = std::abs(from_seconds) < 1e7 && to_seconds >= from_seconds &&
                      to_seconds - from_seconds <= 3600;
    if (!sane || (kind != BEATD_BEAT && kind != BEATD_CUE)) {
      throw Error("marks are beats or cues, from a stretch of up to an hour");
    }
    if (score = given(client).client.score(or_else(player, "main")); !score) {
      return 0;
    }
    const beatd::Region region{beatd::song_time(from_seconds), beatd::song_time(to_seconds)};
    std::vector<beatd_mark> found;
    if (kind == BEATD_CUE) {
      for (const beatd::Cue& cue : score->cues.starting(region.start, region.end)) {
        found.push_back(
            {cue.name.c_str(), beatd::to_seconds(cue.time), beatd::to_seconds(cue.duration)});
      }
    } else {
      for (const beatd::GridPoint& beat : grid_points(*score, beatd::Grid::beat(), region)) {
        found.push_back({"", beatd::to_seconds(beat.time), 0});
      }
    }
    const auto out = items(marks, capacity);
    std::copy_n(found.begin(), std::min(found.size(), out.size()), out.begin());
    return static_cast<std::int32_t>(found.size());
  });
}

int32_t beatd_judge(beatd_client* client, double pressed_at, const char* topic,
                    const beatd_window* windows, int32_t count, beatd_judgement* judgement) {
  return guarded([&] {
    return give(given(client).client.judge(time_of(pressed_at), or_else(topic, "beat/main/"),
                                           windows_of(windows, count)),
                judgement);
  });
}

int32_t beatd_open_lane(beatd_client* client, const char* topic, const beatd_window* windows,
                        int32_t count) {
  return locked(client, [&](beatd_client& own) {
    const std::int32_t number = ++own.last_number;
    own.lanes.emplace(
        number, own.client.lane(&given(topic), {.windows = windows_of(windows, count),
                                                .on_miss = own.queue_as(BEATD_MISSED, number)}));
    return number;
  });
}

int32_t beatd_judge_lane(beatd_client* client, int32_t lane, double pressed_at,
                         beatd_judgement* judgement) {
  return locked(client, [&](beatd_client& own) {
    return give(numbered(own.lanes, lane).judge(time_of(pressed_at)), judgement);
  });
}

int32_t beatd_calibrate(const double* errors, int32_t count, double* offset) {
  return guarded([&] {
    std::vector<beatd::Nanoseconds> taps;
    std::ranges::transform(items(errors, count), std::back_inserter(taps), length_of);
    given(offset) = beatd::to_seconds(beatd::calibrate(taps).offset);
    return 0;
  });
}

int32_t beatd_set_offsets(beatd_client* client, double audio, double video, double input) {
  return guarded([&] {
    return given(client).client.set_offsets({length_of(audio), length_of(video), length_of(input)}),
           0;
  });
}

int32_t beatd_get_health(beatd_client* client, beatd_health* health) {
  return guarded([&] {
    const beatd::Health now = given(client).client.health();
    given(health) = {beatd::to_seconds(now.clock_uncertainty), now.clock_skew_ppm,
                     beatd::to_seconds(now.output_latency), static_cast<std::int64_t>(now.dropouts),
                     static_cast<std::int32_t>(now.connection)};
    return 0;
  });
}

int32_t beatd_send(beatd_client* client, const char* command) {
  return locked(client,
                [&](beatd_client& own) { return own.await(own.client.send(&given(command))); });
}

int32_t beatd_send_words(beatd_client* client, const char* const* words, int32_t count,
                         double not_before) {
  return locked(client, [&](beatd_client& own) {
    return own.await(
        own.client.send_words(words_of(words, count),
                              not_before != 0 ? std::optional(time_of(not_before)) : std::nullopt));
  });
}

int32_t beatd_ask_overview(beatd_client* client, const char* player, int32_t with_waveform) {
  return locked(client, [&](beatd_client& own) {
    return own.await(
        own.client.overview(or_else(player, "main"),
                            with_waveform != 0 ? std::optional<std::uint64_t>(0) : std::nullopt));
  });
}
