#pragma once

#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <nlohmann/json_fwd.hpp>

#include "beatd/client.hpp"
#include "bridge/access.hpp"

namespace beatd::bridge {

/// The JSON protocol of one WebSocket, which docs/web.md specifies. It has no socket.
/// [the web server's thread]
class Gateway {
 public:
  /// `wake` is called, on any thread, when there is something to take().
  Gateway(Client& client, Trust trust, std::string token, std::function<void()> wake);

  void receive(std::string_view text);
  /// Call it every few tens of milliseconds.
  void tick();

  [[nodiscard]] bool has_messages();
  /// The next to send; there must be one.
  std::string take();
  /// Its reader has stalled. It is better closed, to start again from the present.
  [[nodiscard]] bool is_behind();

 private:
  using Json = nlohmann::json;
  /// Gives a result when there is one. Throws Error.
  using Later = std::function<bool(Json& result)>;

  Later handle(const std::string& type, const Json& request);
  void subscribe(const Json& request);
  bool try_reply(const Json& id, const Later& later);
  /// [any thread]
  void post(const Json& message);

  Client& client_;
  bool may_load_;
  bool may_command_;
  std::string token_;
  std::function<void()> wake_;
  std::vector<std::string> followed_;
  ClientTime next_course_;
  std::list<std::function<bool()>> unanswered_;

  std::mutex mutex_;
  std::deque<std::pair<ClientTime, std::string>> outbox_;
  std::size_t outbox_bytes_ = 0;
  std::map<std::string, Subscription> subscriptions_;  ///< Last, so that they end first.
};

}  // namespace beatd::bridge
