#include "beatd/audio_clock.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "beatd/plan.hpp"
#include "beatd/search.hpp"

namespace beatd {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestDacLead = 2s;
/// The phase is fitted over this long, and over no fewer than this many callbacks.
constexpr auto kPhaseWindow = 1s;
constexpr std::size_t kPhaseReadings = 32;
/// One low point is kept for each such stretch, to learn the rate from.
constexpr auto kLowPointEvery = 500ms;
constexpr std::size_t kLowPoints = 120;
/// No working card is this far from its nominal rate, though ALSA may grant 1%.
constexpr double kLargestRateError = 0.02;
/// Readings that must agree before a jump is believed.
constexpr std::size_t kJumpReadings = 3;
/// Callbacks that come in bursts never agree: it takes this many late ones instead.
constexpr std::size_t kBurstReadings = 24;
constexpr double kSmallestJumpNs = 400'000;

}  // namespace

AudioClock::AudioClock(SampleRate rate, Nanoseconds stated_latency, Nanoseconds extra_latency)
    : rate_(rate),
      nominal_(1e9 / rate.hertz),
      lead_(stated_latency),
      extra_latency_(extra_latency),
      line_{.first = {}, .heard_at = {}, .ns_per_frame = nominal_} {}

void AudioClock::observe(const CallbackReport& report) {
  Reading reading = read(report);
  if (!running()) {
    line_.first = reading.frame;
    line_.heard_at = reading.at_dac;
    map_.lines.push_back(line_);
  }
  if (undo_false_jump(reading)) {
    reading.lock = lock_;
  }
  recent_.push_back(reading);
  if (report.underflow && !since_underflow_) {
    since_underflow_ = 0;
    ++dropouts_;
  }
  if (since_underflow_) {
    ++*since_underflow_;
  }
  if (const std::size_t readings = readings_after_jump(); readings > 0) {
    jump(readings, report.frames);
  }
  if (since_underflow_ > kJumpReadings) {
    since_underflow_.reset();
  }
  while (recent_.size() > kPhaseReadings &&
         reading.frame - recent_.front().frame > rate_.frames(kPhaseWindow)) {
    recent_.pop_front();
  }
  fit_phase();
  fit_rate(recent_.back());
  publish_line();
  forget_before(map_.lines, reading.frame - rate_.frames(kPlanReach), &ClockLine::first);
}

void AudioClock::set_extra_latency(Nanoseconds latency, DaemonTime now) {
  const bool changed = latency != extra_latency_;
  extra_latency_ = latency;
  if (changed && running()) {
    const Frame unheard = std::max(map_.frame_at(now).ceil(), map_.lines.back().first + 1);
    map_.lines.push_back({.first = unheard, .heard_at = {}});
    ++map_.jumps;
    publish_line();
  }
}

AudioClock::Reading AudioClock::read(const CallbackReport& report) {
  latency_estimated_ = report.dac_lead <= 0ns || report.dac_lead > kLongestDacLead;
  if (!latency_estimated_) {
    lead_ = report.dac_lead;
  }
  return {report.first, report.woke_at, report.woke_at + lead_, lock_};
}

double AudioClock::lateness(const Reading& reading) const {
  return static_cast<double>((reading.at_dac - line_.time_of(reading.frame)).count());
}

double AudioClock::jump_threshold() const { return std::max(kSmallestJumpNs, 4 * jitter_ns_); }

std::size_t AudioClock::readings_after_jump() const {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -lowest;
  const std::size_t limit = std::min(kBurstReadings, recent_.size() - 1);
  for (std::size_t count = 1; count <= limit; ++count) {
    const double late = lateness(recent_[recent_.size() - count]);
    lowest = std::min(lowest, late);
    highest = std::max(highest, late);
    if (count == kJumpReadings) {
      // After a mere stall the callbacks catch up, each a whole period less late than the last.
      // The callbacks of one burst are all equally late, so they count as one.
      const Reading& oldest = recent_[recent_.size() - count];
      const double half_period =
          static_cast<double>(recent_.back().frame - oldest.frame) * nominal_ / 4;
      const bool apart = to_seconds(recent_.back().woke_at - oldest.woke_at) * 1e9 > half_period;
      const bool agree = apart && highest - lowest < std::min(lowest / 4, half_period);
      if (highest < -jump_threshold() || (lowest > jump_threshold() && agree) ||
          (lowest > kSmallestJumpNs && since_underflow_ == kJumpReadings)) {
        return count;
      }
    }
  }
  return limit == kBurstReadings && lowest > std::max(kSmallestJumpNs, jitter_ns_ / 2) ? limit : 0;
}

void AudioClock::jump(std::size_t readings, FrameCount period) {
  recent_.erase(recent_.begin(), recent_.end() - static_cast<std::ptrdiff_t>(readings));
  const Reading lowest = std::ranges::min(recent_, {}, [&](auto& r) { return lateness(r); });
  const double step = lateness(lowest);
  doubt_.reset();
  if (step > 0) {
    doubt_ = {line_, recent_.back().frame + rate_.frames(kPhaseWindow), lock_};
  }
  if (!since_underflow_ && step > static_cast<double>(period) * nominal_ / 2) {
    ++dropouts_;
  }
  ++map_.jumps;
  // Until the rate is known, a small step is more likely its error adding up.
  if (rate_learned_ || since_underflow_ || std::abs(step) > 4 * jump_threshold()) {
    lock_ = map_.jumps;
  }
  for (Reading& reading : recent_) {
    reading.lock = lock_;
  }
  line_.first = lowest.frame;
  line_.heard_at = lowest.at_dac;
  const Frame first = std::max(recent_.front().frame, map_.lines.back().first + 1);
  map_.lines.push_back({.first = first, .heard_at = {}});
}

bool AudioClock::undo_false_jump(const Reading& reading) {
  if (!doubt_ || reading.frame > doubt_->until) {
    return false;
  }
  const auto late =
      static_cast<double>((reading.at_dac - doubt_->line.time_of(reading.frame)).count());
  if (std::abs(late) > kSmallestJumpNs / 2) {
    return false;
  }
  line_ = doubt_->line;
  lock_ = doubt_->lock;
  doubt_.reset();
  std::erase_if(low_points_, [&](const Reading& low) { return low.lock > lock_; });
  ++map_.jumps;
  return true;
}

void AudioClock::fit_phase() {
  double lowest = std::numeric_limits<double>::infinity();
  double second = lowest;
  for (const Reading& reading : recent_) {
    const double late = lateness(reading);
    second = std::min(second, std::max(lowest, late));
    lowest = std::min(lowest, late);
  }
  // A reading far below the line is a wrong DAC time, unless the next ones make it a jump.
  const bool settled = recent_.size() >= kPhaseReadings;
  const double threshold = jump_threshold();
  double shift = lowest;
  if (settled && lowest < -threshold) {
    shift = second < -threshold ? 0 : second;
  }
  if (settled && shift > 0) {
    // Rising mostly means that the best reading left the window. Beyond the jitter, it is real.
    shift = shift / 512 + std::max(0.0, shift - jitter_ns_ / 2) / 16;
  }
  const Frame newest = recent_.back().frame;
  line_.heard_at = line_.time_of(newest) + Nanoseconds{std::llround(shift)};
  line_.first = newest;

  // Clipped, so that a stall does not pass for the usual jitter.
  jitter_ns_ += (std::clamp(lateness(recent_.back()), 0.0, threshold) - jitter_ns_) / 64;
}

void AudioClock::fit_rate(const Reading& reading) {
  const auto stretch = [&](const Reading& r) {
    return r.frame.index / rate_.frames(kLowPointEvery);
  };
  if (!low_points_.empty() && low_points_.back().lock == reading.lock &&
      stretch(low_points_.back()) == stretch(reading)) {
    if (lateness(reading) < lateness(low_points_.back())) {
      low_points_.back() = reading;
    }
    return;
  }
  // Each low point is paired with the one half its run later: long baselines, and no outlier
  // spoils more than one slope.
  std::vector<std::pair<double, FrameCount>> slopes;
  FrameCount total = 0;
  for (auto run = low_points_.begin(); run != low_points_.end();) {
    const auto end = std::find_if(run, low_points_.end(),
                                  [&](const Reading& low) { return low.lock != run->lock; });
    const auto half = (end - run + 1) / 2;
    for (auto low = run; half >= 2 && end - low > half; ++low) {
      const FrameCount frames = low[half].frame - low->frame;
      const auto time = static_cast<double>((low[half].at_dac - low->at_dac).count());
      slopes.emplace_back(time / static_cast<double>(frames), frames);
      total += frames;
    }
    run = end;
  }
  std::ranges::sort(slopes);
  FrameCount below = 0;
  for (const auto& [slope, frames] : slopes) {
    below += frames;
    if (2 * below >= total) {
      line_.ns_per_frame =
          std::clamp(slope, nominal_ * (1 - kLargestRateError), nominal_ * (1 + kLargestRateError));
      rate_learned_ = true;
      break;
    }
  }
  low_points_.push_back(reading);
  if (low_points_.size() > kLowPoints) {
    low_points_.pop_front();
  }
}

void AudioClock::publish_line() {
  ClockLine& last = map_.lines.back();
  last.heard_at = line_.time_of(last.first) + extra_latency_;
  last.ns_per_frame = line_.ns_per_frame;
}

}  // namespace beatd
