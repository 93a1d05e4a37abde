#include "bridge/gateway.hpp"

#include <fmt/core.h>

#include <charconv>

#include "beatd/wire/commands.hpp"
#include "beatd/wire/convert.hpp"
#include "beatd/words/text.hpp"
#include "bridge/access.hpp"
#include "bridge/web_json.hpp"

namespace beatd::bridge {
namespace {

constexpr std::size_t kMostSubscriptions = 64;
constexpr std::size_t kMostUnanswered = 64;
constexpr std::size_t kMostFollowed = 8;
constexpr std::size_t kMostOutboxBytes = 4'000'000;

std::string text_at(const Json& request, const char* key, const char* otherwise = nullptr) {
  if (const auto value = request.find(key); value != request.end() && value->is_string()) {
    return *value;
  }
  return otherwise != nullptr && !request.contains(key)
             ? otherwise
             : throw Error(fmt::format("'{}' must be text", key));
}

double number_at(const Json& request, const char* key) {
  const auto value = request.find(key);
  return value != request.end() && value->is_number() && std::abs(value->get<double>()) < 1e9
             ? value->get<double>()
             : throw Error(fmt::format("'{}' must be a number", key));
}

Windows windows_of(const Json& request) {
  Windows windows;
  const Json given = request.value("windows", Json::object());
  for (const auto& entry : given.items()) {
    windows.push_back({entry.key(), nanoseconds(number_at(given, entry.key().c_str()) / 1000)});
  }
  return windows.empty() ? default_windows() : windows;
}

template <class Value>
Json or_null(const Value& value) {
  return value ? json_of(*value) : Json();
}

template <class Result>
auto when_ready(std::shared_future<Result> future) {
  return [future = std::move(future)](Json& result) {
    const bool ready = future.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
    result = ready ? json_of(future.get()) : Json();
    return ready;
  };
}

/// What the bridge can answer by itself.
Json answer(const Client& client, const std::string& type, const Json& request) {
  const std::string player = text_at(request, "player", "main");
  const ClientTime time = request.contains("time_ms") ? from_ms(request["time_ms"]) : client.now();
  if (type == "time") {
    return to_ms(client.now());
  }
  if (type == "position") {
    return or_null(client.position_at(time, player));
  }
  if (type == "judge") {
    return or_null(
        client.judge(time, text_at(request, "topic", "beat/main/"), windows_of(request)));
  }
  if (type == "upcoming" || type == "active_spans") {
    constexpr std::size_t kMostEvents = 1000;
    const std::string topic = text_at(request, "topic");
    auto events = type == "upcoming"
                      ? client.upcoming(topic, nanoseconds(number_at(request, "window_ms") / 1000))
                      : client.active_spans(topic);
    events.resize(std::min(events.size(), kMostEvents));
    Json list = Json::array();
    std::ranges::transform(events, std::back_inserter(list),
                           [](const Event& event) { return json_of(event); });
    return list;
  }
  if (type == "score") {
    const Region region{words::checked_song_time(number_at(request, "from_seconds")),
                        words::checked_song_time(number_at(request, "to_seconds"))};
    const auto score = client.score(player);
    return score && region.end > region.start ? json_of(*score, region) : Json();
  }
  throw Error(words::unknown_name(
      "request", type,
      {"time", "position", "judge", "upcoming", "active_spans", "score", "subscribe", "unsubscribe",
       "follow", "overview", "command", "authorize"}));
}

}  // namespace

Gateway::Gateway(Client& client, Trust trust, std::string token, std::function<void()> wake)
    : client_(client),
      may_load_(trust == Trust::own_user),
      may_command_(trust != Trust::elsewhere),
      token_(std::move(token)),
      wake_(std::move(wake)) {}

void Gateway::receive(std::string_view text) {
  const auto shallow = [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    return depth < 4;
  };
  const Json request = Json::parse(text, shallow, false);
  const Json id = request.is_object() ? request.value("id", Json()) : Json();
  try {
    if (!request.is_object()) {
      throw Error(R"(a request is a JSON object, such as {"type":"position"})");
    }
    if (unanswered_.size() >= kMostUnanswered) {
      throw Error("64 requests are already waiting for the daemon");
    }
    if (Later later = handle(text_at(request, "type"), request); !try_reply(id, later)) {
      unanswered_.emplace_back(
          [this, id, later = std::move(later)] { return try_reply(id, later); });
    }
  } catch (const std::exception& error) {
    post({{"type", "reply"}, {"id", id}, {"error", error.what()}});
  }
}

Gateway::Later Gateway::handle(const std::string& type, const Json& request) {
  Json now = true;
  if (type == "command") {
    if (!may_command_) {
      throw Error(
          "commands from another machine need the token; open the address that beatbridge printed");
    }
    const std::string words = text_at(request, "command");
    // To the daemon the bridge is local, and so could name any file.
    if (!may_load_ && wire::loads_files(wire::parse_command(words::split_words(words)))) {
      throw Error("only this machine, as the bridge's own user, can load files through the bridge");
    }
    return when_ready(client_.send(words));
  }
  if (type == "overview") {
    std::optional<std::uint64_t> known;
    if (const std::string id = text_at(request, "known_waveform", ""); !id.empty()) {
      std::from_chars(id.data(), id.data() + id.size(), known.emplace());
    }
    return when_ready(client_.overview(text_at(request, "player", "main"), known).share());
  }
  if (type == "authorize") {
    now = may_command_ = may_command_ || is_token(text_at(request, "token", ""), token_);
  } else if (type == "subscribe") {
    subscribe(request);
  } else if (type == "unsubscribe") {
    now = subscriptions_.erase(text_at(request, request.contains("name") ? "name" : "topic")) > 0;
  } else if (type == "follow") {
    const std::string player = text_at(request, "player", "main");
    std::erase(followed_, player);
    if (followed_.size() >= kMostFollowed || player.empty() || player.contains('/')) {
      throw Error("a connection can follow up to 8 players, by their names");
    }
    followed_.push_back(player);
    next_course_ = {};
  } else {
    now = answer(client_, type, request);
  }
  return [now = std::move(now)](Json& result) { return result = now, true; };
}

void Gateway::subscribe(const Json& request) {
  const std::string topic = text_at(request, "topic");
  const std::string name = text_at(request, "name", topic.c_str());
  if (subscriptions_.size() >= kMostSubscriptions) {
    throw Error("a connection can have up to 64 subscriptions");
  }
  const EventCallback send = [this, name](const Event& event) {
    post({{"type", "event"},
          {"subscription", name},
          {"sent_ms", to_ms(client_.now())},
          {"event", json_of(event)}});
  };
  subscriptions_[name] = client_.on(topic, {{}, send, send, send, Delivery::timer}, send);
}

bool Gateway::try_reply(const Json& id, const Later& later) {
  try {
    Json result;
    if (!later(result)) {
      return false;
    }
    post({{"type", "reply"}, {"id", id}, {"result", std::move(result)}});
  } catch (const Error& error) {
    post({{"type", "reply"}, {"id", id}, {"error", error.what()}});
  }
  return true;
}

void Gateway::tick() {
  unanswered_.remove_if([](const auto& reply) { return reply(); });
  if (client_.now() < next_course_ || has_messages()) {
    return;
  }
  next_course_ = client_.now() + std::chrono::milliseconds{50};
  for (const std::string& player : followed_) {
    post({{"type", "course"},
          {"player", player},
          {"health", json_of(client_.health())},
          {"points", course_of(client_, player)}});
  }
}

void Gateway::post(const Json& message) {
  std::string text = message.dump(-1, ' ', false, Json::error_handler_t::replace);
  {
    const std::scoped_lock lock(mutex_);
    if (outbox_bytes_ <= kMostOutboxBytes) {
      outbox_bytes_ += text.size();
      outbox_.emplace_back(client_.now(), std::move(text));
    }
  }
  wake_();
}

bool Gateway::has_messages() {
  const std::scoped_lock lock(mutex_);
  return !outbox_.empty();
}

std::string Gateway::take() {
  const std::scoped_lock lock(mutex_);
  std::string text = std::move(outbox_.front().second);
  outbox_.pop_front();
  outbox_bytes_ -= text.size();
  return text;
}

bool Gateway::is_behind() {
  const std::scoped_lock lock(mutex_);
  return outbox_bytes_ > kMostOutboxBytes ||
         (!outbox_.empty() && client_.now() - outbox_.front().first > std::chrono::seconds{3});
}

}  // namespace beatd::bridge
