#pragma once

#include "beatd/dispatcher.hpp"
#include "beatd/latest.hpp"
#include "beatd/v1/event.pb.h"
#include "conductor/conductor.hpp"
#include "devices/output.hpp"
#include "runtime/silences.hpp"
#include "server/encoded_plan.hpp"
#include "server/priorities.hpp"

namespace beatd {

/// What the daemon's threads share: the accepted plan, which the engine thread writes, and the
/// audio clock, which the publisher writes. Any thread may read them, and none takes a lock.
class LiveState {
 public:
  struct Music {
    std::shared_ptr<const Plan> plan;
    std::shared_ptr<const Conductor> conductor;  ///< From which the plan was made.
    std::shared_ptr<const EncodedPlan> encoded;

    /// The state of a player's show at a frame.
    [[nodiscard]] std::string state_at(const Player& player, Frame frame) const;
  };
  struct Present {
    Timeline timeline;
    bool device_running = false;
    DaemonTime rendered_until;  ///< What is heard from then on has not been rendered.
    std::uint64_t dropouts = 0;
    Nanoseconds extra_latency{};
  };

  LiveState(Renderer& renderer, const Output& output, const Priorities& priorities,
            Nanoseconds extra_latency);

  /// [the publisher, or until that runs, one other thread] Takes in the callback's newest reports.
  void update_clock();
  /// [the same, but before any thread reads the status] Sets what that says of other things.
  v1::Status& facts() { return facts_; }
  /// [the publisher]
  void set_transit(Nanoseconds transit) { transit_ = transit; }
  /// [the engine thread]
  void set_silences(SilenceCauses causes) { silences_.publish(std::move(causes)); }
  /// [the main thread] Of players that were saved and cannot be loaded yet.
  void set_stranded(SilenceCauses causes) { stranded_.publish(std::move(causes)); }
  /// [the engine thread] Returns what it replaces.
  std::shared_ptr<const EncodedPlan> set_plan(std::shared_ptr<const Plan> plan,
                                              std::shared_ptr<const Conductor> conductor);
  /// It takes effect at the next update_clock().
  void set_extra_latency(Nanoseconds latency) { extra_latency_ = latency; }

  /// Whether there is a plan and a clock yet. Ask for nothing else until there is.
  [[nodiscard]] bool ready() const;
  /// While the device is away, the clock stands at the first frame that has not been rendered.
  [[nodiscard]] Present present() const;
  [[nodiscard]] Timeline timeline() const { return present().timeline; }
  [[nodiscard]] Music music() const { return music_.copy(); }
  /// As it is at the first frame that has not been rendered.
  [[nodiscard]] Conductor conductor() const;
  /// False once the callback has stopped coming, and until the clock has locked onto it again.
  [[nodiscard]] bool device_running() const {
    return Latest<Clock>::Reader(shared_clock_)->device_running;
  }
  [[nodiscard]] Output::ClockCounts clock_counts() const;
  [[nodiscard]] Output::State output() const { return output_.state(); }
  [[nodiscard]] SilenceCauses silences() const;
  /// [the publisher] When the device will count as lost, if it is not heard from.
  [[nodiscard]] DaemonTime device_deadline() const;
  [[nodiscard]] v1::Status status() const;

 private:
  /// What the audio clock last said.
  struct Clock {
    ClockMap map{};
    CallbackReport latest{};
    bool device_running = true;
    Nanoseconds device_latency{};
    Nanoseconds extra_latency{};
    bool latency_estimated = false;
    double rate_error_ppm = 0;
    Nanoseconds jitter{};
    std::uint64_t dropouts = 0;

    [[nodiscard]] Frame first_unrendered() const { return latest.first + latest.frames; }
  };

  Renderer& renderer_;
  const Output& output_;
  const Priorities& priorities_;
  const SampleRate rate_;
  v1::Status facts_;
  AudioClock clock_;
  CallbackReport latest_;

  Latest<Clock> shared_clock_;
  Latest<Music> music_;
  Latest<SilenceCauses> silences_;
  Latest<SilenceCauses> stranded_;
  std::atomic<Nanoseconds> extra_latency_;
  std::atomic<Nanoseconds> transit_{};
};

}  // namespace beatd
