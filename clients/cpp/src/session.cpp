#include "session.hpp"

#include <utility>

#include "beatd/wire/convert.hpp"

namespace beatd::client {
namespace {

using namespace std::chrono_literals;

/// Three heartbeats.
constexpr auto kSilence = 1500ms;
constexpr auto kAskAgain = 2s;
/// Until the subscription is known to work, plans are polled for instead.
constexpr auto kSnapshotEvery = 100ms;

constexpr auto kFetchAgain = 20ms;

}  // namespace

std::optional<v1::Request> Session::next_request(ClientTime now) {
  if (asked_at_ && now - *asked_at_ < kAskAgain) {
    return std::nullopt;
  }
  v1::Request request;
  const bool may_fetch = now >= fetch_at_;
  if (needed_ && may_fetch && !wants_snapshot_) {
    *request.mutable_score() = *needed_;
  } else if (wants_snapshot_ || (!subscribed_ && now - snapshot_at_ >= kSnapshotEvery)) {
    request.mutable_snapshot();
    snapshot_at_ = now;
  } else if (now - probed_at_ >= sync_.probe_interval()) {
    request.mutable_time();
    probed_at_ = now;
  } else if (wanted_ && may_fetch) {
    *request.mutable_score() = *wanted_;
  } else {
    return std::nullopt;
  }
  asked_for_parts_ = request.has_score();
  request.set_tag(++tag_);
  asked_at_ = now;
  return request;
}

ClientTime Session::next_due() const {
  if (asked_at_) {
    return *asked_at_ + kAskAgain;
  }
  return std::min({probed_at_ + sync_.probe_interval(),
                   needed_ || wanted_ ? fetch_at_ : ClientTime::max(),
                   subscribed_ ? ClientTime::max() : snapshot_at_ + kSnapshotEvery});
}

void Session::on_reply(const v1::Reply& reply, ClientTime now) {
  if (reply.tag() != tag_ || !asked_at_) {
    return;
  }
  const ClientTime sent = *std::exchange(asked_at_, std::nullopt);
  if (reply.has_time_ns()) {
    sync_.observe({sent, wire::daemon_time(reply.time_ns()), now});
    changed_ = true;
  } else if (reply.has_snapshot()) {
    wants_snapshot_ = false;
    heard_at_ = now;
    take_status(reply.snapshot().status(), reply.snapshot().clock());
    take_plan(reply.snapshot().plan());
  } else if (reply.has_score()) {
    finish_plan(parts_.take(reply.score()));
  } else if (asked_for_parts_) {
    // The plan has moved on and its scores with it, or the daemon is busy.
    fetch_at_ = now + kFetchAgain;
    wants_snapshot_ = true;
  } else {
    throw Error("the daemon refused a query: " + reply.error());
  }
}

void Session::on_event(const v1::Event& event, ClientTime now) {
  if (event.run_id() != status_.run_id() || event.name() == "goodbye") {
    over_ = true;
    return;
  }
  heard_at_ = now;
  wants_snapshot_ = wants_snapshot_ || !std::exchange(subscribed_, true);
  if (event.has_plan()) {
    take_status(status_, event.clock());
    take_plan(event.plan());
  } else if (event.has_status()) {
    take_status(event.status(), event.clock());
    wants_snapshot_ = wants_snapshot_ || event.status().plan_version() > newest_.version();
  }
}

void Session::take_status(const v1::Status& status, const v1::Clock& clock) {
  if (!status_.run_id().empty() && status.run_id() != status_.run_id()) {
    over_ = true;
    return;
  }
  status_ = status;
  // Replies and events travel apart, so an older clock can come after a newer.
  if (clock.jumps() >= timeline_.clock.jumps) {
    timeline_.clock = wire::from_proto(clock);
  }
  changed_ = true;
}

void Session::take_plan(const v1::Plan& plan) {
  if (!over_ && (plan.version() > newest_.version() ||
                 (plan.version() == newest_.version() && !timeline_.plan))) {
    newest_ = plan;
    finish_plan(true);
  }
}

void Session::finish_plan(bool has_more) {
  needed_ = parts_.query_for(newest_, false);
  if (has_more && !needed_) {
    timeline_.plan = std::make_shared<const Plan>(parts_.assemble(newest_));
    changed_ = true;
  }
  wanted_ = parts_.query_for(newest_, true);
}

std::optional<Knowledge> Session::news(ClientTime now) {
  const bool coasting = now - heard_at_ > kSilence;
  const bool run_out =
      timeline_.plan && sync_.ready() &&
      timeline_.clock.time_of(timeline_.plan->horizon) <= sync_.estimate().to_daemon(now);
  if (run_out) {
    timeline_.plan.reset();
    wants_snapshot_ = changed_ = true;
  }
  const bool moved = std::exchange(coasting_, coasting) != coasting;
  if (!std::exchange(changed_, false) && !moved) {
    return std::nullopt;
  }
  if (over_ || !timeline_.plan || !sync_.ready() || !status_.device_running()) {
    return Knowledge{};
  }
  const ClockOffset& offset = sync_.estimate();
  return Knowledge{
      timeline_,
      offset,
      {.connection = coasting ? Connection::coasting : Connection::following,
       .run_id = status_.run_id(),
       .clock_offset = offset.offset,
       .clock_skew_ppm = offset.skew * 1e6,
       .clock_uncertainty = offset.uncertainty,
       .dropouts = status_.dropouts(),
       .output_latency = Nanoseconds{status_.device_latency_ns() + status_.extra_latency_ns()}}};
}

}  // namespace beatd::client
