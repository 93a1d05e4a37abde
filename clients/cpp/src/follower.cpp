#include "follower.hpp"

#include <ranges>
#include <set>
#include <utility>

namespace beatd::client {
namespace {

/// Kept for a subscription whose poll() is not being called. Beyond this the oldest go.
constexpr std::size_t kLongestQueue = 20'000;

constinit std::mutex gates_mutex;

void queue_all(Subscriber& subscriber, std::vector<Dispatch> dispatches, const View& view) {
  for (Dispatch& dispatch : dispatches) {
    view.localise(dispatch.event);
    subscriber.queue.push_back(std::move(dispatch));
    if (subscriber.queue.size() > kLongestQueue) {
      subscriber.queue.pop_front();
    }
  }
}

/// Keeps the newest announcement of each topic, and revisions of what the game knows of.
void skip_stale(std::deque<Dispatch>& queue) {
  std::set<std::string> topics;
  std::set<std::string> skipped;
  for (auto& dispatch : std::views::reverse(queue)) {
    const Event& event = dispatch.event;
    if (event.revision == Revision::none && !topics.insert(event.topic).second) {
      skipped.insert(event.id);
    }
  }
  std::erase_if(queue, [&](const Dispatch& each) { return skipped.contains(each.event.id); });
}

}  // namespace

void Gate::run(const std::function<void()>& code) {
  std::unique_lock lock(gates_mutex);
  // If a thread stays inside, it cannot go on before this call has returned.
  const bool enters = !closed_ && wait_until_empty(lock);
  if (closed_) {
    return;
  }
  const auto leave = [](Gate* gate) {
    const std::scoped_lock leaving(gates_mutex);
    gate->inside_ = nullptr;
    gate->emptied_.notify_all();
  };
  const std::unique_ptr<Gate, decltype(leave)> entered(enters ? this : nullptr, leave);
  if (enters) {
    inside_ = &this_thread();
  }
  lock.unlock();
  code();
}

bool Gate::close() {
  std::unique_lock lock(gates_mutex);
  closed_ = true;
  return wait_until_empty(lock);
}

Gate::Thread& Gate::this_thread() {
  constinit thread_local Thread thread;
  return thread;
}

bool Gate::waiting_would_deadlock() const {
  const Thread* thread = inside_;
  while (thread != nullptr && thread->awaited != nullptr) {
    thread = thread->awaited->inside_;
  }
  return thread == &this_thread();
}

bool Gate::wait_until_empty(std::unique_lock<std::mutex>& lock) {
  while (inside_ != nullptr && !waiting_would_deadlock()) {
    this_thread().awaited = this;
    emptied_.wait(lock);
    this_thread().awaited = nullptr;
  }
  return inside_ == nullptr;
}

void Call::run(const std::function<void()>& wait) const {
  const SubscribeOptions& options = subscriber->options;
  const Revision revision = dispatch.event.revision;
  const EventCallback& callback = revision == Revision::none      ? subscriber->on_event
                                  : revision == Revision::retimed ? options.on_retime
                                  : revision == Revision::held    ? options.on_hold
                                                                  : options.on_cancel;
  if (callback) {
    subscriber->gate.run([&] {
      wait();
      callback(dispatch.event);
    });
  }
}

void Follower::learn(Knowledge known) {
  const std::scoped_lock lock(mutex_);
  const ClientTime now = clock_();
  const View& old = views_.latest();
  const bool same_run = old.plan() != nullptr && known.timeline.plan &&
                        old.plan()->run_id == known.timeline.plan->run_id;
  // What fell due under the old plan is announced from it, as the daemon did for plain
  // subscribers, however long ago poll() was last called.
  for (const auto& subscriber : subscribers_) {
    dispatch(*subscriber, now);
    if (!same_run && subscriber->dispatcher) {
      queue_all(*subscriber, subscriber->dispatcher->abandon(old.heard_at(now)), old);
      subscriber->dispatcher.reset();
    }
  }
  views_.publish({.known = std::move(known), .offsets = old.offsets});
  for (const auto& subscriber : subscribers_) {
    dispatch(*subscriber, now);
  }
  note_change();
}

void Follower::set_offsets(Offsets offsets) {
  for (const Nanoseconds offset : {offsets.audio, offsets.video, offsets.input}) {
    if (std::chrono::abs(offset) > std::chrono::seconds{2}) {
      throw Error("an audio, video or input offset must be within 2 s either way");
    }
  }
  const std::scoped_lock lock(mutex_);
  views_.publish({.known = views_.latest().known, .offsets = offsets});
  for (const auto& subscriber : subscribers_) {
    if (subscriber->dispatcher) {
      subscriber->dispatcher->set_lead(effective_lead(*subscriber));
    }
  }
  note_change();
}

void Follower::add(const std::shared_ptr<Subscriber>& subscriber) {
  const std::scoped_lock lock(mutex_);
  subscribers_.push_back(subscriber);
  dispatch(*subscriber, clock_());
  note_change();
}

void Follower::remove(const std::shared_ptr<Subscriber>& subscriber) {
  const std::scoped_lock lock(mutex_);
  std::erase(subscribers_, subscriber);
}

void Follower::set_lead(Subscriber& subscriber, Lead lead) {
  const std::scoped_lock lock(mutex_);
  dispatch(subscriber, clock_());
  subscriber.options.lead = lead;
  if (subscriber.dispatcher) {
    subscriber.dispatcher->set_lead(effective_lead(subscriber));
  }
  note_change();
}

std::vector<Call> Follower::take(Delivery delivery, Nanoseconds ahead) {
  std::vector<Call> calls;
  const std::scoped_lock lock(mutex_);
  const ClientTime now = clock_();
  for (const auto& subscriber : subscribers_) {
    if (subscriber->options.delivery != delivery) {
      continue;
    }
    dispatch(*subscriber, now + ahead);
    if (subscriber->options.after_hitch == AfterHitch::skip) {
      skip_stale(subscriber->queue);
    }
    // A subscription's own calls keep their order, whatever the clocks did meanwhile.
    ClientTime due = ClientTime::min();
    for (Dispatch& dispatch : subscriber->queue) {
      due = std::max(due, std::min(views_.latest().local(dispatch.due), now + ahead));
      calls.push_back({subscriber, std::move(dispatch), due});
    }
    subscriber->queue.clear();
  }
  std::ranges::stable_sort(
      calls, {}, [](const Call& call) { return std::pair(call.due, call.dispatch.event.kind); });
  return calls;
}

void Follower::wait(Delivery delivery, Nanoseconds longest, Nanoseconds ahead,
                    const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const View& view = views_.latest();
  const ClientTime now = clock_();

  for (const auto& subscriber : subscribers_) {
    if (subscriber->options.delivery == delivery && subscriber->dispatcher) {
      const DaemonTime due = subscriber->dispatcher->next_due(view.known.timeline.clock);
      longest = std::min(longest, view.local(due) - now - ahead);
    }
  }
  bool& has_news = has_news_.at(static_cast<std::size_t>(delivery));
  changed_.wait_for(lock, stop, longest, [&] { return has_news; });
  has_news = false;
}

std::optional<Judgement> Follower::judge(
    ClientTime pressed_at, const Selector& selector, const Windows& windows,
    const std::function<bool(const std::string&)>& taken) const {
  const ViewCell::Reader view(views_);
  if (view->plan() == nullptr) {
    return std::nullopt;
  }
  // Beyond the plan's reach the history is gone, and an answer would be a guess.
  const ClientTime now = clock_();
  if (pressed_at < now - kPlanReach || pressed_at > now + kPlanReach) {
    return std::nullopt;
  }
  auto judgement = beatd::judge(view->known.timeline, selector,
                                view->heard_at(pressed_at - view->offsets.input), windows, taken);
  if (judgement) {
    view->localise(judgement->target);
  }
  return judgement;
}

void Follower::dispatch(Subscriber& subscriber, ClientTime now) const {
  const View& view = views_.latest();
  if (view.plan() == nullptr) {
    return;
  }
  if (!subscriber.dispatcher) {
    subscriber.dispatcher.emplace(subscriber.selector, effective_lead(subscriber),
                                  view.heard_at(now));
  }
  queue_all(subscriber, subscriber.dispatcher->poll(view.known.timeline, view.heard_at(now)), view);
}

Lead Follower::effective_lead(const Subscriber& subscriber) const {
  const Offsets& offsets = views_.latest().offsets;
  Lead lead = subscriber.options.lead;
  lead.time += subscriber.follows_input ? -offsets.input : offsets.video;
  return lead;
}

void Follower::note_change() {
  has_news_.fill(true);
  changed_.notify_all();
}

}  // namespace beatd::client
