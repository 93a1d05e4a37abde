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

}  // namespace

std::optional<v1::Request> Session::next_request(ClientTime now) {
  if (asked_at_ && now - *asked_at_ < kAskAgain) {
    return std::nullopt;
  }
  v1::Request request;
  if (const auto hash = missing_score()) {
    if (std::exchange(fetching_, *hash) != *hash) {
      fetched_.clear();
    }
    request.mutable_score()->set_hash(*hash);
    request.mutable_score()->set_offset(fetched_.size());
  } else if (wants_snapshot_ || (!subscribed_ && now - snapshot_at_ >= kSnapshotEvery)) {
    request.mutable_snapshot();
    snapshot_at_ = now;
  } else if (now - probed_at_ >= sync_.probe_interval()) {
    request.mutable_time();
    probed_at_ = now;
  } else {
    return std::nullopt;
  }
  request.set_tag(++tag_);
  asked_at_ = now;
  return request;
}

ClientTime Session::next_due() const {
  if (asked_at_) {
    return *asked_at_ + kAskAgain;
  }
  const ClientTime probe = probed_at_ + sync_.probe_interval();
  return subscribed_ ? probe : std::min(probe, snapshot_at_ + kSnapshotEvery);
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
    take_page(reply.score());
  } else if (incoming_) {
    // The plan has moved on, and its score with it.
    incoming_.reset();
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
    const std::uint64_t known = incoming_        ? incoming_->version()
                                : timeline_.plan ? timeline_.plan->version
                                                 : 0;
    wants_snapshot_ = wants_snapshot_ || event.status().plan_version() > known;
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
  if (!over_ && (!timeline_.plan || plan.version() > timeline_.plan->version) &&
      (!incoming_ || plan.version() > incoming_->version())) {
    incoming_ = plan;
    finish_plan();
  }
}

void Session::take_page(const v1::ScorePage& page) {
  fetched_ += page.data();
  if (fetched_.size() < page.total_size() && !page.data().empty()) {
    return;
  }
  const std::string bytes = std::exchange(fetched_, {});
  if (wire::hash_of(bytes) != fetching_) {
    throw Error("the daemon sent a damaged score");
  }
  scores_[fetching_] = std::make_shared<const Score>(wire::decode_score(bytes));
  finish_plan();
}

std::optional<wire::ScoreHash> Session::missing_score() const {
  if (incoming_) {
    for (const auto& segment : incoming_->segments()) {
      if (!scores_.contains(segment.score_hash())) {
        return segment.score_hash();
      }
    }
  }
  return std::nullopt;
}

void Session::finish_plan() {
  if (!incoming_ || missing_score()) {
    return;
  }
  timeline_.plan = std::make_shared<const Plan>(
      wire::from_proto(*incoming_, [&](wire::ScoreHash hash) { return scores_.at(hash); }));
  incoming_.reset();
  std::erase_if(scores_, [](const auto& entry) { return entry.second.use_count() == 1; });
  changed_ = true;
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
