#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "analysis/listening.hpp"
#include "analysis/measures.hpp"
#include "beatd/plan.hpp"
#include "media/lazy_audio.hpp"

namespace beatd {

/// Listens ahead to the segments of the plan, on a thread of its own: for the features that are
/// wanted, and for the beats of a playlist's songs. [the engine's thread, except want()]
class Analyst {
 public:
  struct Discovery {
    std::string player;
    std::string segment;
    std::optional<Timing> timing;
    std::string words;
  };

  /// With Decoding::to_the_end the work is waited for.
  explicit Analyst(Decoding decoding) : decoding_(decoding) {}

  /// Features or families of them, as in topics; an empty name is all those of the mix. [any
  /// thread]
  void want(std::set<std::string> names);
  /// Whether enrich() would now do otherwise.
  [[nodiscard]] bool has_news() const { return has_news_; }

  /// Gives the scores of a plan their wanted features, as far as those are known, and starts on the
  /// rest.
  void enrich(Plan& plan);
  /// The beats that have been found in segments of the plan that waited for them. Each comes once.
  std::vector<Discovery> take_discoveries() { return std::exchange(discoveries_, {}); }

 private:
  using Instrument = std::unique_ptr<Measure> (*)(SampleRate);
  struct Result {
    bool done = false;
    std::vector<std::shared_ptr<const Feature>> features{};
    FoundBeats beats{};
    std::uint64_t used_at = 0;
  };
  struct Enriched {
    std::shared_ptr<const Segment> plain;
    std::shared_ptr<const Segment> rich;
  };

  /// A null instrument finds the beats. The result is null until it is done.
  const Result* result_for(const AudioPaths& paths, Instrument instrument,
                           const BeatHints& hints = {});
  Features features_of(const Segment& segment, const std::set<std::string>& wanted);
  void look_for_beats(const std::string& player, const std::shared_ptr<const Segment>& segment);
  void work(const std::stop_token& stop);

  Decoding decoding_;
  std::uint64_t plans_ = 0;
  std::map<const Segment*, Enriched> enriched_;
  std::set<std::pair<std::string, std::shared_ptr<const Segment>>> told_;
  std::vector<Discovery> discoveries_;
  std::atomic<bool> has_news_{false};

  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::set<std::string> wanted_;
  std::map<std::pair<std::string, std::uintptr_t>, std::shared_ptr<Result>> results_;
  std::deque<std::function<void(const std::stop_token&)>> queue_;
  std::jthread thread_;
};

}  // namespace beatd
