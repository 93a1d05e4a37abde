#pragma once

#include <deque>
#include <functional>
#include <variant>

#include "analysis/analyst.hpp"
#include "beatd/error.hpp"
#include "mix/renderer.hpp"
#include "runtime/prefetcher.hpp"

namespace beatd {

using Outcome = std::variant<Receipt, Error>;

/// An order, and whom to tell when the callback has taken it or it has failed.
struct Job {
  Order order;
  std::function<void(const Outcome&)> done;
};

/// Keeps a renderer supplied with plans and their audio. It reads no clock, so a live device and
/// `beatd render` drive it alike. [engine thread]
class Engine {
 public:
  struct Listener {
    /// Called only with plans that the callback has taken, before their jobs are answered.
    std::function<void(std::shared_ptr<const Plan>)> on_plan;
    std::function<void(const std::string&)> on_warning;
  };

  Engine(Renderer& renderer, SampleRate rate, Nanoseconds declick, std::string run_id,
         Decoding decoding, Listener listener);

  void submit(Job job);
  void set_click(bool on);
  /// [any thread]
  void want_features(std::set<std::string> names) { analyst_.want(std::move(names)); }

  /// Offers the callback a new mix, if one is needed and none is in flight.
  void propose();
  /// Takes the callback's answer, if it has given one.
  void collect();
  /// As of the last plan that was taken.
  [[nodiscard]] Repertoires repertoires() const { return conductor_.repertoires(); }
  [[nodiscard]] const Conductor& conductor() const { return conductor_; }
  /// Whether a command waits on the callback or a decoder, and should be looked at again soon.
  [[nodiscard]] bool busy() const {
    return !waiting_.empty() || !playing_->plan || (flight_ && !flight_->jobs.empty());
  }

 private:
  struct PendingMix {
    Conductor conductor;
    std::unique_ptr<Mix> mix = std::make_unique<Mix>();
    std::vector<std::pair<Job, Receipt>> jobs{};
    Frame top_up_at{};
  };

  std::optional<PendingMix> prepare_flight();
  /// Its jobs will be tried again.
  void take_back(PendingMix flight);
  void publish();
  void take_jobs(PendingMix& flight);
  /// False if the job must wait for audio to be decoded.
  bool take_job(Job& job, PendingMix& flight);
  [[nodiscard]] FrameCount frames(Nanoseconds time) const { return rate_.frames(time); }

  Renderer& renderer_;
  SampleRate rate_;
  std::string run_id_;
  Listener listener_;
  Conductor conductor_;
  Prefetcher prefetcher_;
  Analyst analyst_;
  std::unique_ptr<Mix> playing_ = std::make_unique<Mix>();
  std::optional<PendingMix> flight_;
  BlockSet spare_blocks_;  ///< Of a refused mix, so that the next try reads nothing twice.
  std::deque<Job> waiting_;
  Frame planned_at_;
  Frame top_up_at_;
  FrameCount margin_ = 0;  ///< How much later to plan, after the callback has refused a mix.
  bool click_ = false;
};

}  // namespace beatd
