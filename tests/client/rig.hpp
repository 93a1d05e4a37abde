#pragma once

#include "beatd/wire/convert.hpp"
#include "follower.hpp"
#include "server/queries.hpp"
#include "session.hpp"
#include "support/stage.hpp"

namespace beatd::test {

/// The client library without its sockets, following the engine on virtual time through the real
/// wire formats. The client's clock is an hour ahead of the daemon's.
class Rig : public testing::Test {
 protected:
  static ClientTime local(double seconds) { return ClientTime{1h} + nanoseconds(seconds); }

  Subscription on(std::string_view topic, std::vector<Event>& log, SubscribeOptions options = {}) {
    const words::Topic parsed = words::parse_topic(topic);
    const EventCallback keep = [&log](const Event& event) { log.push_back(event); };
    options = {parsed.lead, keep, keep, keep, options.delivery, options.after_hitch};
    return {follower, std::make_shared<client::Subscriber>(parsed.selector, options, keep)};
  }

  void poll() {
    for (const client::Call& call : follower->take(Delivery::poll)) {
      call.run();
    }
  }

  /// Steps of 10 ms. The engine renders each before the client lives through it.
  void run_to(double seconds, bool polling = true) {
    for (; step_ < std::lround(seconds * 100); ++step_) {
      stage.run_to(static_cast<double>(step_ + 1) / 100);
      exchange_messages();
      now = local(static_cast<double>(step_ + 1) / 100) - 1ns;
      if (polling) {
        poll();
      }
      now += 1ns;
    }
  }

  [[nodiscard]] Connection connection() const {
    return client::ViewCell::Reader(follower->views())->known.health.connection;
  }

  [[nodiscard]] v1::Event status_event(const std::string& name) const {
    v1::Event event;
    event.set_name(name);
    event.set_run_id(run_id);
    event.mutable_status()->set_run_id(run_id);
    event.mutable_status()->set_device_running(device_running);
    event.mutable_status()->set_plan_version(stage.timeline().plan->version);
    ClockMap clock = stage.timeline().clock;
    clock.lines[0].heard_at += latency;
    *event.mutable_clock() = wire::to_proto(clock);
    return event;
  }

  Stage stage;
  ClientTime now = local(0);
  client::Session session;
  std::shared_ptr<client::Follower> follower =
      std::make_shared<client::Follower>([this] { return now; });
  std::string run_id = "render";
  Nanoseconds latency{};
  bool network_up = true;
  bool loses_plans = false;
  bool device_running = true;
  bool refuses_parts = false;
  std::size_t bytes_fetched = 0;

 private:
  void exchange_messages() {
    const Plan& plan = *stage.timeline().plan;
    const bool fresh = !encoded_ || encoded_->message().version() != plan.version;
    if (fresh) {
      encoded_ = std::make_unique<EncodedPlan>(plan, encoded_.get());
    }
    if (network_up && step_ > 0 && (step_ % 50 == 1 || (fresh && !loses_plans))) {
      v1::Event event = status_event("heartbeat");
      if (fresh && !loses_plans) {
        *event.mutable_plan() = encoded_->message();
      }
      session.on_event(event, now);
    }
    while (const auto request = network_up ? session.next_request(now) : std::nullopt) {
      session.on_reply(reply_to(*request), now);
    }
    if (auto known = session.news(now)) {
      follower->learn(std::move(*known));
    }
  }

  v1::Reply reply_to(const v1::Request& request) {
    v1::Reply reply;
    reply.set_tag(request.tag());
    if (request.has_time()) {
      reply.set_time_ns((now - local(0)).count());
    } else if (request.has_score()) {
      if (refuses_parts) {
        reply.set_error("too many requests");
      } else {
        *reply.mutable_score() = pager_.answer(request.score(), *encoded_);
        bytes_fetched += reply.ByteSizeLong();
      }
    } else {
      const v1::Event status = status_event("");
      *reply.mutable_snapshot()->mutable_plan() = encoded_->message();
      *reply.mutable_snapshot()->mutable_clock() = status.clock();
      *reply.mutable_snapshot()->mutable_status() = status.status();
    }
    return reply;
  }

  long step_ = 0;
  std::unique_ptr<EncodedPlan> encoded_;
  PartPager pager_;
};

}  // namespace beatd::test
