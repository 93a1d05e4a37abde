#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <set>
#include <thread>

#include "analysis/listening.hpp"
#include "analysis/measures.hpp"
#include "beatd/latest.hpp"
#include "beatd/plan.hpp"
#include "media/lazy_audio.hpp"

namespace beatd {

/// Listens ahead to the segments of the plan, on threads of its own: for the features that are
/// wanted, and for the beats of a playlist's songs. Work on a segment that has left the plan is
/// cancelled. [the engine thread, except want()]
class Analyzer {
 public:
  /// The beats of a segment that waits for them.
  struct Discovery {
    std::string player;
    std::shared_ptr<const Segment> segment;
    std::optional<Timing> timing;
    std::string words;
  };

  /// With Decoding::to_the_end the work is waited for.
  explicit Analyzer(Decoding decoding) : decoding_(decoding) {}
  ~Analyzer();
  Analyzer(const Analyzer&) = delete;
  Analyzer& operator=(const Analyzer&) = delete;

  /// Features or families of them, as in topics; an empty name is all those of the mix.
  /// It takes no lock. [one thread at a time]
  void want(std::set<std::string> names);
  /// Whether enrich() would now do otherwise.
  [[nodiscard]] bool has_news() const { return has_news_; }
  /// Gives the scores of a plan their wanted features, as far as those are known, and starts on the
  /// rest.
  std::vector<Discovery> enrich(Plan& plan);

 private:
  using Instrument = std::unique_ptr<Measure> (*)(SampleRate);
  struct Task {
    AudioPaths paths;
    Instrument instrument;  ///< Null to find the beats.
    BeatHints hints;
    std::stop_source cancel{};
    std::uint64_t used_in = 0;  ///< The last plan that wanted it.
    bool done = false;          ///< Under the lock. From then on, the results can be read.
    std::vector<std::shared_ptr<const Feature>> features{};
    FoundBeats beats{};
  };
  struct Worker {
    std::deque<std::shared_ptr<Task>> queue;
    std::jthread thread;
  };

  /// Of one stem, or of all if the name is empty. Null until it is done. Nothing is started for a
  /// voice that is over.
  const Task* result_for(const Segment& segment, std::string_view stem, Instrument instrument,
                         bool is_over);
  Features features_of(const Segment& segment, const std::set<std::string>& wanted, bool is_over);
  void forget_unused();
  void work(Worker& worker, const std::stop_token& stop);

  Decoding decoding_;
  Latest<std::set<std::string>> wanted_;
  std::atomic<bool> has_news_{false};
  std::uint64_t plans_ = 0;
  std::map<std::pair<std::string, std::uintptr_t>, std::shared_ptr<Task>> tasks_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  /// Beats have a thread of their own, so that they never wait for a feature.
  Worker beat_worker_;
  Worker feature_worker_;
};

}  // namespace beatd
