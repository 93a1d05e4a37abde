#include "runtime/job_queues.hpp"

#include <ranges>

#include "beatd/words/topics.hpp"

namespace beatd {
namespace {

using Replaces = Policy::Replaces;

constexpr std::ptrdiff_t kMaxQueued = 1024;
constexpr std::size_t kMaxQueuedInAll = 16'384;
/// Commands that a program sends one after another keep their order, unless one takes this long.
constexpr std::chrono::milliseconds kPatience{200};

/// How much of a player's queue a job takes the place of. One that waits for a time takes nothing.
Replaces reach_of(const Job& job, const std::string& player) {
  const Order& order = job.order;
  Replaces reach = Replaces::nothing;
  if (!order.boundary && order.delay == Nanoseconds::zero() && order.not_before == Frame{}) {
    for (const Step& step : order.steps) {
      reach = std::max(reach, step.player == player ? policy_of(step.action).replaces : reach);
    }
  }
  return reach;
}

bool is_within(Replaces reach, const Job& earlier, const std::string& player) {
  return earlier.order.any_step(player, [&](const Policy& policy) {
    if (reach >= Replaces::music) {
      return policy.subject == Policy::Subject::music || policy.starts != Policy::Starts::never;
    }
    const bool jumps = policy.replaces == Replaces::jumps || policy.replaces == Replaces::states;
    return reach >= Replaces::jumps && jumps && !earlier.missing.empty();
  });
}

/// What starts the music must not pass a jump, or be passed: the wrong place would be heard.
bool can_be_reordered(const Job& job) {
  return !job.order.any_step(
      [](const Policy& policy) { return policy.starts == Policy::Starts::if_stopped_or_paused; });
}

/// The other players whose music a job needs to be loaded.
std::vector<std::string> relies_on(const Job& job, const Roster& players) {
  std::vector<std::string> names;
  if (job.order.boundary) {
    names.push_back(job.order.timekeeper());
  }
  for (const Step& step : job.order.steps) {
    const PlayerModel* player = players.find(step.player);
    if (policy_of(step.action).makes == Policy::Makes::player_on_main_show &&
        (player == nullptr || player->library.empty())) {
      names.emplace_back(words::kDefaultPlayer);
    }
  }
  return names;
}

}  // namespace

JobQueues::~JobQueues() { std::ranges::for_each(jobs_, &Job::cancel_loading); }

void JobQueues::add(Job job) {
  const auto is_full = [&](const std::string& player) {
    return std::ssize(jobs_) >= kMaxQueued && std::ranges::count_if(jobs_, [&](const Job& each) {
                                                return each.order.addresses(player);
                                              }) >= kMaxQueued;
  };
  if (jobs_.size() >= kMaxQueuedInAll || std::ranges::any_of(job.order.players(), is_full)) {
    job.done(Error("1024 commands are already queued"));
  } else {
    jobs_.push_back(std::move(job));
  }
}

void JobQueues::put_back(std::list<Job> jobs) { jobs_.splice(jobs_.begin(), jobs); }

bool JobQueues::is_slow(const Job& job, Frame now) const {
  return now - job.queued_at.value_or(now) >= rate_.frames(kPatience);
}

std::set<const Job*> JobQueues::set_aside(Frame now) const {
  std::set<const Job*> aside;
  if (std::ranges::none_of(jobs_, [&](const Job& job) { return is_slow(job, now); })) {
    return aside;
  }
  std::map<std::string, Replaces> later_reach;
  std::vector<std::pair<const Job*, std::string>> replaceable;
  for (const auto& job : std::views::reverse(jobs_)) {
    for (const std::string& player : job.order.players()) {
      Replaces& reach = later_reach[player];
      if (is_within(reach, job, player)) {
        replaceable.emplace_back(&job, player);
      }
      reach = std::max(reach, reach_of(job, player));
    }
  }
  // What follows a slow job is about that job's music, and so goes with it.
  std::set<std::string> players;
  for (auto& each : std::views::reverse(replaceable)) {
    if (is_slow(*each.first, now) || players.contains(each.second)) {
      aside.insert(each.first);
      players.insert(each.second);
    }
  }
  return aside;
}

std::list<Job> JobQueues::serve(Frame now, const Roster& players,
                                const std::function<Attempt(Job&)>& attempt) {
  const std::set<const Job*> aside = set_aside(now);
  std::vector<std::list<Job>::iterator> skipped;
  struct Queue {
    bool held_up = false;   ///< For a job that can be reordered.
    bool occupied = false;  ///< For any other.
    bool loads = false;
  };
  std::map<std::string, Queue> queues;
  std::list<Job> taken;
  for (auto next = jobs_.begin(); next != jobs_.end();) {
    const auto job = next++;
    job->queued_at = job->queued_at.value_or(now);
    if (aside.contains(&*job)) {
      job->cancel_loading();
      skipped.push_back(job);
      continue;
    }

    const std::vector<std::string> own = job->order.players();
    const bool reorders = can_be_reordered(*job);
    const bool has_turn =
        std::ranges::none_of(
            own,
            [&](auto& name) { return reorders ? queues[name].held_up : queues[name].occupied; }) &&
        std::ranges::none_of(relies_on(*job, players),
                             [&](auto& name) { return queues[name].loads; });
    const Attempt result = has_turn ? attempt(*job) : Attempt::waits;
    if (result == Attempt::waits) {
      for (const std::string& name : own) {
        Queue& queue = queues[name];
        queue.held_up = queue.held_up || !reorders || job->missing.empty() || !is_slow(*job, now);
        queue.occupied = true;
        queue.loads = queue.loads || job->order.loads(name);
      }
    } else if (result == Attempt::failed) {
      jobs_.erase(job);
    } else {
      std::erase_if(skipped, [&](auto earlier) {
        const bool replaced = std::ranges::any_of(
            own, [&](auto& name) { return is_within(reach_of(*job, name), *earlier, name); });
        if (replaced) {
          earlier->done(Error("a later command replaced this one before its music was ready"));
          jobs_.erase(earlier);
        }
        return replaced;
      });
      taken.splice(taken.end(), jobs_, job);
    }
  }
  return taken;
}

}  // namespace beatd
