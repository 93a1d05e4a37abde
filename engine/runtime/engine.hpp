#pragma once

#include "analysis/analyzer.hpp"
#include "mix/renderer.hpp"
#include "runtime/block_cache.hpp"
#include "runtime/job_queues.hpp"
#include "runtime/orders.hpp"
#include "runtime/prefetcher.hpp"
#include "runtime/silences.hpp"

namespace beatd {

/// Keeps a renderer supplied with plans and their audio. It only plans: its workers read the files.
/// It reads no clock, so a live device and `beatd render` drive it alike. [the engine thread]
class Engine {
 public:
  struct Options {
    SampleRate rate{};
    Nanoseconds declick{};
    std::string run_id{};
    /// With Decoding::to_the_end all work is waited for, so nothing depends on the timing of
    /// threads.
    Decoding decoding = Decoding::to_the_end;
  };
  struct Listener {
    /// Called only with plans that the callback has taken, before their jobs are answered.
    std::function<void(std::shared_ptr<const Plan>)> on_plan = [](const auto& /*plan*/) {};
    std::function<void(const std::string&)> on_warning = [](auto& /*warning*/) {};
    /// Called when they change.
    std::function<void(const SilenceCauses&)> on_silences = [](auto& /*causes*/) {};
  };
  using Done = std::function<void(const Outcome&)>;

  Engine(Renderer& renderer, Options options, Listener listener);

  /// Takes any command but a daemon command. `clock` places one that names a time.
  void submit(v1::Command command, const ClockMap& clock, const CommandContext& context, Done done);
  void submit(Order order, Done done);
  void set_click(bool on);
  /// It takes no lock. [one thread at a time]
  void want_features(std::set<std::string> names) { analyzer_.want(std::move(names)); }

  /// Offers the callback a new mix, if one is needed and it has answered the last.
  void propose();
  /// Takes the callback's answer, if it has given one.
  void collect();
  /// Frees something on a worker once nobody else holds it. A large show takes long to free, and
  /// neither this thread nor the publisher's may be the one that does it.
  void retire(std::shared_ptr<const void> value) { retired_.push_back(std::move(value)); }

  /// As of the last mix that was taken.
  [[nodiscard]] const std::shared_ptr<const Conductor>& conductor() const { return conductor_; }
  /// Whether something waits on the callback or a worker, and should be looked at again soon.
  [[nodiscard]] bool busy() const {
    return !jobs_.empty() || !playing_->plan || blocks_.is_reading() ||
           (pending_ && !pending_->jobs.empty());
  }

 private:
  /// A mix that the callback has not answered yet, and all that comes true if it is taken.
  struct PendingMix {
    Conductor conductor;
    std::unique_ptr<Mix> mix = std::make_unique<Mix>();
    std::list<Job> jobs{};
    Frame top_up_at{};
  };

  std::optional<PendingMix> prepare_mix();
  /// Returns whether all that is needed in [first, end) was there.
  bool fill_blocks(Mix& mix, Frame first, Frame end);
  JobQueues::Attempt attempt(Job& job, Conductor& conductor);
  /// These return whether they are there, and otherwise start to read them. They throw Error.
  bool has_files(Job& job, const Conductor& conductor);
  bool has_missing_audio(Job& job);
  void warn_of_failed_audio(Job& job, const std::vector<BlockId>& needed) const;
  void publish();
  void report_faults(Frame end);
  void free_retired();
  [[nodiscard]] FrameCount frames(Nanoseconds time) const { return options_.rate.frames(time); }

  Renderer& renderer_;
  Options options_;
  Listener listener_;
  Workers workers_;  ///< Before all that cancel their work when they are destroyed.
  BlockCache blocks_{workers_, options_.rate};
  Prefetcher prefetcher_{workers_};
  Analyzer analyzer_;
  JobQueues jobs_;

  std::shared_ptr<const Conductor> conductor_;
  std::unique_ptr<Mix> playing_ = std::make_unique<Mix>();
  std::optional<PendingMix> pending_;
  std::shared_ptr<const Plan> published_;
  std::vector<std::shared_ptr<const void>> retired_;
  Silences silences_;
  /// Above the ids of the cues that files and commands give.
  std::int64_t next_cue_id_ = std::int64_t{1} << 52;  ///< For reloads.
  Frame top_up_at_;
  Frame faults_reported_to_;
  FrameCount margin_ = 0;  ///< How much later to plan, after the callback has refused a mix.
  bool click_ = false;
};

}  // namespace beatd
