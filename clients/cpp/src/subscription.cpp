#include "beatd/subscription.hpp"

#include <map>

#include "follower.hpp"

namespace beatd {

namespace client {

struct LaneState {
  Selector targets;
  LaneOptions options;
  std::mutex mutex{};
  std::map<std::string, ClientTime> hit{};  ///< By id, with when each was heard.
};

}  // namespace client

Subscription::Subscription(std::weak_ptr<client::Follower> follower,
                           std::shared_ptr<client::Subscriber> subscriber)
    : follower_(std::move(follower)), subscriber_(std::move(subscriber)) {
  follower_.lock()->add(subscriber_);
}

Subscription& Subscription::operator=(Subscription&& other) noexcept {
  if (this != &other) {
    cancel();
    follower_ = std::move(other.follower_);
    subscriber_ = std::move(other.subscriber_);
  }
  return *this;
}

void Subscription::set_lead(Lead lead) {
  if (const auto follower = follower_.lock(); follower && subscriber_) {
    follower->set_lead(*subscriber_, lead);
  }
}

void Subscription::cancel() noexcept {
  const auto subscriber = std::move(subscriber_);
  if (!subscriber) {
    return;
  }
  if (const auto follower = follower_.lock()) {
    follower->remove(subscriber);
  }
  subscriber->gate.close();
}

Lane::Lane(const std::shared_ptr<client::Follower>& follower, const Selector& targets,
           LaneOptions options)
    : follower_(follower), state_(std::make_shared<client::LaneState>()) {
  check_windows(options.windows);
  Nanoseconds widest{};
  for (const Window& window : options.windows) {
    widest = std::max(widest, window.within);
  }
  const Lead when_passed{-(widest + options.submit_within)};
  state_->targets = targets;
  state_->options = std::move(options);

  const auto passed = std::make_shared<client::Subscriber>(
      targets, SubscribeOptions{.lead = when_passed}, [state = state_](const Event& target) {
        std::unique_lock lock(state->mutex);
        const bool was_hit = state->hit.contains(target.id);
        std::erase_if(state->hit, [&](const auto& entry) {
          return entry.second < target.local_time - kPlanReach;
        });
        lock.unlock();
        if (!was_hit && state->options.on_miss) {
          state->options.on_miss(target);
        }
      });
  passed->follows_input = true;
  passed_ = Subscription(follower, passed);
}

std::optional<Judgement> Lane::judge(ClientTime pressed_at) {
  const auto follower = follower_.lock();
  if (!follower) {
    return std::nullopt;
  }
  const std::scoped_lock lock(state_->mutex);
  auto judgement = follower->judge(
      pressed_at, state_->targets, state_->options.windows,
      [&](const std::string& id) { return state_->options.once && state_->hit.contains(id); });
  if (judgement && judgement->hit) {
    state_->hit.emplace(judgement->target.id, judgement->target.local_time);
  }
  return judgement;
}

}  // namespace beatd
