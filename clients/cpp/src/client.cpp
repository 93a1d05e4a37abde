#include "beatd/client.hpp"

#include <cstdio>

#include "beatd/platform.hpp"
#include "beatd/words/text.hpp"
#include "beatd/words/topics.hpp"
#include "parts.hpp"
#include "playhead.hpp"

namespace beatd {
namespace {

/// The timer thread builds its calls this long before they are due, and spins for the rest.
constexpr std::chrono::microseconds kTimerAhead{300};
constexpr std::size_t kMostErrorsKept = 100;

ClientTime steady_now() { return ClientTime::clock::now(); }

std::string text_of(const std::exception_ptr& exception) try {
  std::rethrow_exception(exception);
} catch (const std::exception& error) {
  return error.what();
} catch (...) {
  return "something that is not a std::exception";
}

}  // namespace

using Reader = client::ViewCell::Reader;

namespace client {

void CallbackRunner::poll() {
  const Connection connection = Reader(follower_->views())->known.health.connection;
  std::unique_lock lock(mutex_);
  const auto errors = std::exchange(errors_, {});
  const bool changed = std::exchange(reported_, connection) != connection;
  lock.unlock();
  std::exception_ptr first;
  if (changed && options_.on_connection) {
    call([&] { options_.on_connection(connection); }, &first);
  }
  for (const std::string& error : errors) {
    call([&] { options_.on_error(error); }, &first);
  }
  for (const Call& due : follower_->take(Delivery::poll)) {
    call([&] { due.run(); }, &first);
  }
  if (first) {
    std::rethrow_exception(first);
  }
}

void CallbackRunner::run_timer() {
  platform::make_thread_punctual();
  timer_gate_.run([this] {
    while (!stop_.stop_requested()) {
      for (const Call& due : follower_->take(Delivery::timer, kTimerAhead)) {
        const auto moment = platform::Clock::now() + (due.due - follower_->now());
        call([&] { due.run([moment] { platform::wait_precisely(moment); }); });
      }
      follower_->wait(Delivery::timer, std::chrono::seconds{1}, kTimerAhead, stop_.get_token());
    }
  });
}

void CallbackRunner::note_error(const std::string& error) {
  const std::scoped_lock lock(mutex_);
  if (options_.on_error && errors_.size() < kMostErrorsKept) {
    errors_.push_back(error);
  }
}

bool CallbackRunner::stop() {
  stop_.request_stop();
  return timer_gate_.close();
}

void CallbackRunner::call(const std::function<void()>& callback, std::exception_ptr* first) {
  try {
    if (!stop_.stop_requested()) {
      callback();
    }
  } catch (...) {
    if (first != nullptr && !*first) {
      *first = std::current_exception();
    } else {
      report(std::current_exception());
    }
  }
}

void CallbackRunner::report(const std::exception_ptr& exception) {
  const std::string error = "a callback threw: " + text_of(exception);
  // It is printed too, since there may be no on_error, or no further poll().
  static_cast<void>(std::fprintf(stderr, "beatd: %s\n", error.c_str()));
  note_error(error);
}

}  // namespace client

Client::Parts::Parts(ClientOptions options, std::unique_ptr<client::Lifeline> lifeline)
    : now(options.clock != nullptr ? options.clock : steady_now),
      follower(std::make_shared<client::Follower>(now)) {
  follower->set_offsets(options.offsets);
  std::string endpoint = wire::control_endpoint(options.endpoint);
  callbacks = std::make_shared<client::CallbackRunner>(std::move(options), follower);
  link.emplace(std::move(endpoint), std::move(lifeline), *follower, now,
               [this](const std::string& error) { callbacks->note_error(error); });
}

void Client::Parts::stop_callbacks() {
  const bool timer_is_done = callbacks->stop();
  if (timer.joinable()) {
    timer_is_done ? timer.join() : timer.detach();
  }
}

Client::Client(ClientOptions options) : parts_(std::make_unique<Parts>(std::move(options))) {}
Client::Client(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
Client::Client(Client&& other) noexcept = default;
Client::~Client() = default;

Client& Client::operator=(Client&& other) noexcept {
  if (this != &other && parts_) {
    parts_->stop_callbacks();  // First, because a timer callback may be using this client.
  }
  parts_ = std::move(other.parts_);
  return *this;
}

Subscription Client::on(std::string_view topic, EventCallback callback) {
  return on(topic, {}, std::move(callback));
}

Subscription Client::on(std::string_view topic, SubscribeOptions options, EventCallback callback) {
  const words::Topic parsed = words::parse_topic(topic);
  if (parsed.revisions) {
    throw Error("revisions come through on_retime, on_hold and on_cancel, not a revised/ topic");
  }
  if (!parsed.lead_text.empty()) {
    options.lead = parsed.lead;
  }
  if (parsed.selector.kind == EventKind::feature) {
    parts_->link->want(parsed.selector.name);
  }
  if (options.delivery == Delivery::timer) {
    const std::scoped_lock lock(parts_->timer_mutex);
    if (!parts_->timer.joinable()) {
      parts_->timer = std::thread([callbacks = parts_->callbacks] { callbacks->run_timer(); });
    }
  }
  return {parts_->follower, std::make_shared<client::Subscriber>(
                                parsed.selector, std::move(options), std::move(callback))};
}

void Client::poll() {
  const auto callbacks = parts_->callbacks;  // It must outlast a callback that destroys the client.
  callbacks->poll();
}

void Client::wait_until(ClientTime limit) {
  const auto follower = parts_->follower;  // A timer callback may destroy the client meanwhile.
  follower->wait(Delivery::poll, limit - follower->now());
}

std::optional<Position> Client::position(std::string_view player) const {
  return client::position_now(parts_->follower->views(), player, parts_->now());
}

std::optional<Position> Client::position_at(ClientTime time, std::string_view player) const {
  if (time < now() - kPlanReach || time > now() + kPlanReach) {
    return std::nullopt;
  }
  return client::position_shown(*Reader(parts_->follower->views()), player, time);
}

std::vector<Event> Client::upcoming(std::string_view topic, Nanoseconds window) const {
  const Selector selector = words::parse_selector(topic);
  if (window < Nanoseconds::zero() || window > kPlanReach) {
    throw Error("upcoming() can look from 0 to 20 s ahead");
  }
  std::vector<Event> events;
  if (const Reader view(parts_->follower->views()); view->plan() != nullptr) {
    const ClientTime from = now();
    for (const Scheduled& event :
         events_between(*view->plan(), selector, view->frame_shown(from).ceil(),
                        view->frame_shown(from + window).ceil())) {
      events.push_back(describe(*view->plan(), view->known.timeline.clock, selector, event));
      view->localise(events.back());
    }
  }
  return events;
}

std::vector<Event> Client::active_spans(std::string_view topic) const {
  const Selector selector = words::parse_selector(topic);
  if (selector.kind != EventKind::cue) {
    throw Error("only cue/ topics have spans");
  }
  std::vector<Event> events;
  if (const Reader view(parts_->follower->views()); view->plan() != nullptr) {
    events = beatd::active_spans(*view->plan(), view->known.timeline.clock, selector,
                                 view->frame_shown(now()));
    std::ranges::for_each(events, [&](Event& event) { view->localise(event); });
  }
  return events;
}

std::optional<Reading> Client::feature(std::string_view name, std::optional<ClientTime> time,
                                       std::string_view player) const {
  if (!feature_kind(name)) {
    throw Error(
        words::unknown_name("feature", name, {feature_names().begin(), feature_names().end()}));
  }
  parts_->link->want(name);
  const ClientTime present = now();
  const Reader view(parts_->follower->views());
  const Player* found = view->plan() != nullptr ? view->plan()->find(player) : nullptr;
  if (found == nullptr ||
      (time && (*time < present - kPlanReach || *time > present + kPlanReach))) {
    return std::nullopt;
  }
  return feature_at(*found, name, view->frame_shown(time.value_or(present)));
}

std::shared_ptr<const Score> Client::score(std::string_view player) const {
  const Reader view(parts_->follower->views());
  const Player* found = view->plan() != nullptr ? view->plan()->find(player) : nullptr;
  const Voice* voice = found != nullptr ? found->voice_at(view->frame_shown(now())) : nullptr;
  return voice != nullptr ? voice->segment->score : nullptr;
}

std::future<Overview> Client::overview(std::string_view player,
                                       std::optional<std::uint64_t> known_waveform) {
  v1::Request request;
  request.mutable_overview()->set_player(std::string(player));
  request.mutable_overview()->set_known_waveform(known_waveform.value_or(0));
  request.mutable_overview()->set_no_waveform(!known_waveform);
  const auto result = std::make_shared<std::promise<Overview>>();
  auto future = result->get_future();
  parts_->link->ask(std::move(request), [result](const v1::Reply& reply) {
    const v1::Overview& in = reply.overview();
    result->set_value({reply.error(),
                       in.state(),
                       {in.states().begin(), in.states().end()},
                       {in.stingers().begin(), in.stingers().end()},
                       {in.parameters().begin(), in.parameters().end()},
                       in.segment(),
                       in.length_seconds(),
                       in.loop_start_seconds(),
                       in.loop_end_seconds(),
                       in.waveform_id(),
                       {in.peaks().begin(), in.peaks().end()},
                       in.peaks_per_second()});
  });
  return future;
}

std::optional<Judgement> Client::judge(ClientTime pressed_at, std::string_view topic,
                                       const Windows& windows) const {
  check_windows(windows);
  return parts_->follower->judge(pressed_at, words::parse_selector(topic), windows);
}

Lane Client::lane(std::string_view topic, LaneOptions options) {
  return {parts_->follower, words::parse_selector(topic), std::move(options)};
}

void Client::set_offsets(Offsets offsets) { parts_->follower->set_offsets(offsets); }
Offsets Client::offsets() const { return Reader(parts_->follower->views())->offsets; }
Health Client::health() const { return Reader(parts_->follower->views())->known.health; }
const std::string& Client::endpoint() const { return parts_->link->endpoint(); }
ClientTime Client::now() const { return parts_->now(); }

std::optional<DaemonTime> Client::daemon_time(ClientTime time) const {
  const Reader view(parts_->follower->views());
  return view->plan() == nullptr ? std::nullopt : std::optional(view->known.sync.to_daemon(time));
}

}  // namespace beatd
