#pragma once

#include <atomic>
#include <list>
#include <set>
#include <stop_token>
#include <utility>

#include "conductor/order.hpp"
#include "conductor/roster.hpp"
#include "mix/blocks.hpp"

namespace beatd {

using Outcome = std::variant<Receipt, Error>;

/// An order on its way to the conductor.
struct Job {
  /// Its files, while a worker reads them.
  struct Loading {
    Order order;
    std::stop_source cancel{};
    std::vector<std::string> warnings{};
    std::optional<Error> error{};
    std::atomic<bool> done{false};  ///< Until then, the three above are the worker's.
  };

  Order order;
  /// Called once, on the engine thread, when the callback has taken the order or it has failed.
  std::function<void(const Outcome&)> done;
  Receipt receipt{};
  std::optional<Frame> queued_at{};
  std::shared_ptr<Loading> loading{};
  /// The audio that it was last found to lack.
  std::vector<BlockId> missing{};

  void cancel_loading() {
    if (loading) {
      std::exchange(loading, nullptr)->cancel.request_stop();
    }
  }
};

/// A queue of jobs for each player. A job that waits for its files or its audio holds up only the
/// later jobs of its own player. Once it has proved slow, a later job may pass it or take its
/// place.
class JobQueues {
 public:
  enum class Attempt { waits, taken, failed };

  explicit JobQueues(SampleRate rate) : rate_(rate) {}
  ~JobQueues();
  JobQueues(const JobQueues&) = delete;
  JobQueues& operator=(const JobQueues&) = delete;

  /// Answers it with an error if its queue is full.
  void add(Job job);
  /// For jobs that were taken into a plan which the callback then refused.
  void put_back(std::list<Job> jobs);
  /// Attempts each job whose turn has come, and returns those that were taken. `players` is read
  /// afresh for each.
  std::list<Job> serve(Frame now, const Roster& players,
                       const std::function<Attempt(Job&)>& attempt);

  [[nodiscard]] bool empty() const { return jobs_.empty(); }

 private:
  [[nodiscard]] bool is_slow(const Job& job, Frame now) const;
  /// The jobs whose place a later one will take, if that succeeds.
  [[nodiscard]] std::set<const Job*> set_aside(Frame now) const;

  SampleRate rate_;
  std::list<Job> jobs_;  ///< Of all players, in the order in which they came.
};

}  // namespace beatd
