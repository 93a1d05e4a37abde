#pragma once

#include <readerwriterqueue.h>

#include <atomic>
#include <optional>

#include "beatd/audio_clock.hpp"
#include "mix/limiter.hpp"
#include "mix/metronome.hpp"
#include "mix/mixer.hpp"

namespace beatd {

/// All that the callback reads. The engine owns it, and keeps it alive until it is replaced.
struct Mix {
  std::shared_ptr<const Plan> plan;
  BlockSet blocks;
  Metronome metronome;
  /// Before this frame it sounds like the mix that it replaces.
  Frame first_changed{INT64_MAX};
};

/// What a device knows when it asks for a block.
struct DeviceTiming {
  DaemonTime woke_at;
  Nanoseconds dac_lead{};
  bool underflow = false;
  std::uint64_t stream = 0;  ///< As in CallbackReport.
};

/// The audio callback, and its ends of the queues to the other threads.
class Renderer {
 public:
  /// [audio thread] Fills interleaved stereo. Never allocates, frees, locks or waits.
  void render(std::span<float> stereo, DeviceTiming timing) noexcept;

  /// [engine thread] Offers a mix. Offer no other until verdict() has answered.
  void offer(const Mix& mix) { offers_.enqueue(&mix); }
  /// [engine thread] Whether the mix was taken; it is refused if its first change has already
  /// been rendered. Either way, the one that is not playing may then be freed.
  std::optional<bool> verdict();
  /// [engine thread] Takes the offer in place of a callback that has stopped coming.
  void stand_in();

  /// [one thread at a time] The oldest report that has not been read.
  std::optional<CallbackReport> take_report();

  /// [any thread] The first frame that no callback has begun.
  [[nodiscard]] Frame next_frame() const { return {next_frame_.load()}; }
  [[nodiscard]] std::uint64_t starved_blocks() const { return starved_blocks_.load(); }

 private:
  void take_offer(Frame first);
  void mix(std::span<float> stereo, Frame first);

  /// Seconds of the smallest blocks. If nobody reads them, the newest are dropped.
  static constexpr std::size_t kReports = 4096;

  moodycamel::ReaderWriterQueue<const Mix*> offers_;
  moodycamel::ReaderWriterQueue<bool> verdicts_;
  moodycamel::ReaderWriterQueue<CallbackReport> reports_{kReports};
  std::atomic<std::int64_t> next_frame_{0};
  std::atomic<std::uint64_t> starved_blocks_{0};
  std::atomic_flag occupied_;  ///< By the callback or its stand-in.
  const Mix* mix_ = nullptr;
  Mixer mixer_;
  Limiter limiter_;
  std::array<bool, 1024> untouched_{};
};

}  // namespace beatd
