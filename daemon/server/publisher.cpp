#include "server/publisher.hpp"

#include <spdlog/spdlog.h>

#include "beatd/error.hpp"
#include "beatd/wire/convert.hpp"
#include "beatd/words/text.hpp"
#include "beatd/words/topics.hpp"

namespace beatd {
namespace {

using namespace std::chrono_literals;

constexpr auto kHeartbeatEvery = 500ms;
/// How often the clock is looked at for dropouts while nothing is due.
constexpr auto kLongestSleep = 100ms;
/// The first beats after a device's return must not wait long.
constexpr Nanoseconds kSleepWhileLost = 20ms;
/// So that a heartbeat need not leave just before an event.
constexpr auto kHeartbeatSlack = 50ms;
/// zmq_poll counts whole milliseconds, so the last of a wait is left to a finer sleep.
constexpr auto kFineWait = 2ms;
/// Messages are built this long before they leave, so that only the send is left.
constexpr auto kPrepareAhead = 250us;
/// Subscriptions taken in one turn, so that a flood of them cannot hold back a beat.
constexpr int kSubscriptionsAtOnce = 64;

}  // namespace

Publisher::Publisher(zmq::context_t& context, wire::Listener& events, LiveState& state,
                     Commander& commander)
    : events_(events),
      state_(state),
      commander_(commander),
      doorbell_(context),
      transit_(events.endpoint()),
      told_{.device = as_utf8(state.output().playing.name),
            .extra_latency = state.present().extra_latency} {
  for (const Selector& plain : musical_selectors()) {
    feeds_.always_send(plain.kind, state.timeline(), daemon_now());
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

Publisher::~Publisher() {
  thread_.request_stop();
  wake();
}

void Publisher::announce_device_back() {
  device_reopened_ = true;
  wake();
}

void Publisher::cancel_what_is_held() {
  handing_over_ = true;
  wake();
}

void Publisher::run(const std::stop_token& stop) {
  platform::name_this_thread(kPublisherThread);
  platform::make_thread_punctual();
  while (!stop.stop_requested()) {
    doorbell_.clear();
    state_.update_clock();
    state_.set_transit(transit_.usual());
    const LiveState::Present present = state_.present();
    send_plan_if_new();
    report_changes(present);
    const DaemonTime due = present.device_running ? send_due_events(present) : DaemonTime::max();
    if (read_subscriptions(present.timeline)) {
      commander_.want_features(feeds_.wanted_features());
      continue;
    }
    if (const Nanoseconds left = due - daemon_now(); left < kFineWait) {
      std::this_thread::sleep_until(steady_time(due));
    } else {
      const Nanoseconds until_lost =
          present.device_running ? state_.device_deadline() - daemon_now() : kSleepWhileLost;
      const auto wait = std::min<Nanoseconds>(
          left - 1ms, std::clamp<Nanoseconds>(until_lost, 1ms, kLongestSleep));
      wire::wait_readable({events_.socket(), doorbell_.socket()},
                          std::chrono::floor<std::chrono::milliseconds>(wait));
    }
  }
  send_status("goodbye");
}

DaemonTime Publisher::send_due_events(const LiveState::Present& present) {
  const Nanoseconds transit = transit_.usual();
  const Nanoseconds ahead = transit + kPrepareAhead;
  const DaemonTime wanted = daemon_now() + ahead;
  // A beat that has not been rendered may never be heard. Its frame is rounded, hence the margin.
  const auto half_frame = nanoseconds(0.5 / present.timeline.plan->rate.hertz);
  const DaemonTime reach = std::min(wanted, present.rendered_until - half_frame);
  for (auto& message : feeds_.poll(present.timeline, reach)) {
    platform::wait_precisely(steady_time(message.source.due - transit));
    send(message.event);
  }
  const DaemonTime due = feeds_.next_due(present.timeline.clock) - ahead;
  return reach < wanted ? std::max(due, wanted - ahead + 500us) : due;
}

bool Publisher::read_subscriptions(const Timeline& timeline) {
  for (int count = 0; count < kSubscriptionsAtOnce; ++count) {
    const auto frames = wire::receive(events_.socket());
    if (frames.empty()) {
      return count > 0;
    }
    const std::string_view message = frames[0].to_string_view();
    try {
      if (message.starts_with('\1')) {
        feeds_.subscribe(std::string(message.substr(1)), timeline, daemon_now());
      } else if (message.starts_with('\0')) {
        feeds_.unsubscribe(std::string(message.substr(1)));
      }
    } catch (const Error& error) {
      refuse(message.substr(1), error.what());
    }
  }
  return true;
}

void Publisher::refuse(std::string_view topic, const std::string& cause) {
  if (refusals_.take(1, daemon_now())) {
    const std::string shown = words::printable(as_utf8(std::string(topic)));
    spdlog::warn("nothing will be sent for '{}': {}", shown, cause);
    send_status("refused", {{"topic", shown}, {"cause", as_utf8(cause)}});
  }
}

void Publisher::report_changes(const LiveState::Present& present) {
  const Timeline& timeline = present.timeline;
  const Output::State output = state_.output();
  Condition now{output.keeps_time_silently ? told_.device : as_utf8(output.playing.name),
                present.device_running && !output.keeps_time_silently,
                output.growths,
                present.dropouts,
                present.extra_latency,
                state_.silences()};
  told_.device_plays = !device_reopened_.exchange(false) && told_.device_plays;
  const std::vector<StatusNews> all_news = news_between(told_, now);
  told_ = std::move(now);
  for (const StatusNews& news : all_news) {
    send_status(news.name, news.payload);
    if (!news.for_the_log.empty() && logged_news_.take(1, daemon_now())) {
      spdlog::warn(news.for_the_log);
    }
  }
  if (std::exchange(device_running_, present.device_running) && !present.device_running) {
    send_at_once(feeds_.hold(timeline.clock.lines.back().first, daemon_now()));
  }
  if (handing_over_.exchange(false)) {
    send_at_once(feeds_.abandon(daemon_now()));
  }
  const bool jumped = std::exchange(clock_jumps_, timeline.clock.jumps) != timeline.clock.jumps;
  if (all_news.empty() && (jumped || is_heartbeat_due(timeline.clock))) {
    send_status("heartbeat");
  }
}

/// One that left just before an event would warm its path, and so change the time of its trip.
bool Publisher::is_heartbeat_due(const ClockMap& clock) const {
  const DaemonTime now = daemon_now();
  return now >= next_heartbeat_ &&
         (feeds_.next_due(clock) > now + 2 * kFineWait || now >= next_heartbeat_ + kHeartbeatSlack);
}

void Publisher::send_status(const std::string& name, const Payload& payload) {
  const LiveState::Present present = state_.present();
  v1::Event event;
  event.set_topic(std::string(words::kStatusTopic));
  event.set_kind(v1::Event::STATUS);
  event.set_name(name);
  *event.mutable_status() = state_.status();
  event.mutable_payload()->insert(payload.begin(), payload.end());
  event.set_run_id(event.status().run_id());
  event.set_sequence(++status_sequence_);
  event.set_id(fmt::format("{}/status/{}", event.run_id(), status_sequence_));
  const DaemonTime now = daemon_now();
  event.set_heard_at_ns(wire::to_ns(now));
  const ClockMap& clock = present.timeline.clock;
  event.set_frame(clock.frame_at(now).nearest().index);
  *event.mutable_clock() = wire::to_proto(clock);
  send(event);
  next_heartbeat_ = now + kHeartbeatEvery;
}

void Publisher::send_plan_if_new() {
  const auto encoded = state_.music().encoded;
  const v1::Plan& plan = encoded->message();
  if (std::exchange(plan_version_, plan.version()) == plan.version()) {
    return;
  }
  v1::Event event;
  event.set_topic(std::string(words::kPlanTopic));
  event.set_kind(v1::Event::PLAN);
  event.set_run_id(plan.run_id());
  event.set_sequence(++plan_sequence_);
  event.set_id(fmt::format("{}/plan/{}", event.run_id(), plan_version_));
  *event.mutable_plan() = plan;
  *event.mutable_clock() = wire::to_proto(state_.timeline().clock);
  send(event);
}

void Publisher::send_at_once(std::vector<Feeds::Message> messages) {
  for (Feeds::Message& message : messages) {
    send(message.event);
  }
}

void Publisher::send(v1::Event& event) {
  event.set_sent_at_ns(wire::to_ns(daemon_now()));
  const std::string bytes = event.SerializeAsString();
  wire::send(events_.socket(), std::array<std::string_view, 2>{event.topic(), bytes});
}

}  // namespace beatd
