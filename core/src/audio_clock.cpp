#include "beatd/audio_clock.hpp"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "beatd/plan.hpp"
#include "beatd/search.hpp"

namespace beatd {
namespace {

using namespace std::chrono_literals;

constexpr double kNsPerSecond = 1e9;
/// A driver that reports a longer latency is not believed.
constexpr auto kLongestDacLead = 2s;

/// The phase is fitted over this long, and over no fewer than this many callbacks.
constexpr auto kPhaseWindow = 1s;
constexpr std::size_t kPhaseObservations = 32;
/// Callbacks over which the line follows a rise of the lower edge. This is slow, since a rise
/// mostly means that the best observation has left the window.
constexpr double kSlowRiseCallbacks = 512;
/// Callbacks over which it follows the part of a rise that jitter cannot explain.
constexpr double kFastRiseCallbacks = 16;
/// Callbacks over which the jitter is averaged, so that one late wake-up hardly moves it.
constexpr double kJitterCallbacks = 64;
/// Of the jitter. The earliest of many callbacks is less late than this by chance alone.
constexpr double kLowerEdgeJitterShare = 0.5;

/// One low point is kept for each such interval, to learn the rate from.
constexpr auto kLowPointEvery = 500ms;
constexpr std::size_t kLowPoints = 120;  // A minute of them.
/// In low points. Neighbours can be one callback apart, which is too close to give a slope.
constexpr std::ptrdiff_t kShortestBaseline = 2;
/// No working card is this far from its nominal rate, though ALSA may grant 1%.
constexpr double kLargestRateError = 0.02;

/// Observations that must agree before a jump is believed.
constexpr std::size_t kJumpObservations = 3;
/// Callbacks that come in bursts never agree: it takes this many late ones instead.
constexpr std::size_t kBurstObservations = 24;
/// A smaller step is left to the fit of the phase.
constexpr double kSmallestJumpNs = 400'000;
/// A jump must also be this many times the jitter, which ordinary wake-ups seldom reach.
constexpr double kSmallestJumpJitters = 4;
/// Of their lateness. Observations that differ by less are late by the same amount.
constexpr double kAgreementLatenessShare = 0.25;
/// In callback periods. It lies midway between no difference and the whole period by which
/// callbacks are spaced, catch up after a stall, or slip in a dropout.
constexpr double kPeriodTolerance = 0.5;
/// A stream that starts again can step twice within this long, which is still one dropout.
constexpr auto kDropoutSettles = 250ms;
/// In jump thresholds. Until the rate is known, a smaller step is more likely its error adding up.
constexpr double kLargestDriftThresholds = 4;
/// An observation this near the line from before a jump is nearer to it than to any jumped line.
constexpr double kBackOnLineNs = kSmallestJumpNs / 2;

}  // namespace

AudioClock::AudioClock(SampleRate rate, Nanoseconds stated_latency, Nanoseconds extra_latency)
    : rate_(rate),
      nominal_ns_per_frame_(kNsPerSecond / rate.hertz),
      device_latency_(stated_latency),
      extra_latency_(extra_latency),
      line_{.first = {}, .heard_at = {}, .ns_per_frame = nominal_ns_per_frame_} {}

void AudioClock::observe(const CallbackReport& report) {
  Observation observation = to_observation(report);
  if (std::exchange(stream_, report.stream) != report.stream || !running()) {
    begin_stream(observation);
    observation.series = series_;
  }
  if (undo_false_jump(observation)) {
    observation.series = series_;
  }
  recent_.push_back(observation);
  if (report.underflow && !since_underflow_) {
    since_underflow_ = 0;
  }
  if (since_underflow_) {
    ++*since_underflow_;
  }
  if (const std::size_t observations = observations_after_jump(); observations > 0) {
    jump(observations, report.frames);
  }
  if (since_underflow_ > kJumpObservations) {
    since_underflow_.reset();
  }
  while (recent_.size() > kPhaseObservations &&
         observation.frame - recent_.front().frame > rate_.frames(kPhaseWindow)) {
    recent_.pop_front();
  }
  fit_phase();
  fit_rate(recent_.back());
  publish_line();
  forget_before(map_.lines, observation.frame - rate_.frames(kPlanReach), &ClockLine::first);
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

void AudioClock::begin_stream(const Observation& first) {
  line_.first = first.frame;
  line_.heard_at = first.at_dac;
  if (running()) {
    series_ = ++map_.jumps;
  }
  std::erase_if(map_.lines, [&](const ClockLine& line) { return line.first >= first.frame; });
  map_.lines.push_back(line_);
  recent_.clear();
  low_points_.clear();
  before_jump_.reset();
  since_underflow_.reset();
  rate_learned_ = false;
}

AudioClock::Observation AudioClock::to_observation(const CallbackReport& report) {
  latency_estimated_ = report.dac_lead <= 0ns || report.dac_lead > kLongestDacLead;
  if (!latency_estimated_) {
    device_latency_ = report.dac_lead;
  }
  return {report.first, report.woke_at, report.woke_at + device_latency_, series_};
}

double AudioClock::lateness_ns(const Observation& observation) const {
  return static_cast<double>((observation.at_dac - line_.time_of(observation.frame)).count());
}

double AudioClock::jump_threshold_ns() const {
  return std::max(kSmallestJumpNs, kSmallestJumpJitters * jitter_ns_);
}

std::size_t AudioClock::observations_after_jump() const {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -lowest;
  const std::size_t limit = std::min(kBurstObservations, recent_.size() - 1);
  for (std::size_t count = 1; count <= limit; ++count) {
    const double late = lateness_ns(recent_[recent_.size() - count]);
    lowest = std::min(lowest, late);
    highest = std::max(highest, late);
    if (count == kJumpObservations) {
      // After a mere stall the callbacks catch up, each a whole period less late than the last.
      // The callbacks of one burst are all equally late, so they count as one.
      const Observation& oldest = recent_[recent_.size() - count];
      const double period_ns = static_cast<double>(recent_.back().frame - oldest.frame) *
                               nominal_ns_per_frame_ / static_cast<double>(kJumpObservations - 1);
      const double tolerance_ns = kPeriodTolerance * period_ns;
      const bool apart =
          to_seconds(recent_.back().woke_at - oldest.woke_at) * kNsPerSecond > tolerance_ns;
      const bool agree =
          apart && highest - lowest < std::min(kAgreementLatenessShare * lowest, tolerance_ns);
      if (highest < -jump_threshold_ns() || (lowest > jump_threshold_ns() && agree) ||
          (lowest > kSmallestJumpNs && since_underflow_ == kJumpObservations)) {
        return count;
      }
    }
  }
  return limit == kBurstObservations &&
                 lowest > std::max(kSmallestJumpNs, kLowerEdgeJitterShare * jitter_ns_)
             ? limit
             : 0;
}

void AudioClock::jump(std::size_t observations, FrameCount period) {
  const auto agreeing = recent_.end() - static_cast<std::ptrdiff_t>(observations);
  const Observation lowest = *std::ranges::min_element(
      agreeing, recent_.end(), {}, [&](const Observation& each) { return lateness_ns(each); });
  const double step = lateness_ns(lowest);
  // The first callbacks after a halt may be too uneven to agree. They belong to the new line all
  // the same, if they woke after the old one would have had them heard.
  auto earliest = agreeing;
  while (step > 0 && earliest != recent_.begin() && lateness_ns(earliest[-1]) > step / 2 &&
         earliest[-1].woke_at > line_.time_of(earliest[-1].frame)) {
    --earliest;
  }
  const Frame first = std::max(earliest->frame, map_.lines.back().first + 1);
  recent_.erase(recent_.begin(), agreeing);
  before_jump_.reset();
  if (step > 0) {
    before_jump_ = {line_, recent_.back().frame + rate_.frames(kPhaseWindow), series_};
  }
  const double least_gap_ns =
      since_underflow_ ? 0 : static_cast<double>(period) * nominal_ns_per_frame_ * kPeriodTolerance;
  if (step > least_gap_ns && (!dropout_at_ || lowest.woke_at - *dropout_at_ > kDropoutSettles)) {
    ++dropouts_;
    dropout_at_ = lowest.woke_at;
  }
  ++map_.jumps;
  if (rate_learned_ || since_underflow_ ||
      std::abs(step) > kLargestDriftThresholds * jump_threshold_ns()) {
    series_ = map_.jumps;
  }
  for (Observation& observation : recent_) {
    observation.series = series_;
  }
  line_.first = lowest.frame;
  line_.heard_at = lowest.at_dac;
  map_.lines.push_back({.first = first, .heard_at = {}});
}

bool AudioClock::undo_false_jump(const Observation& observation) {
  if (!before_jump_ || observation.frame > before_jump_->undo_until) {
    return false;
  }
  const auto late = static_cast<double>(
      (observation.at_dac - before_jump_->line.time_of(observation.frame)).count());
  if (std::abs(late) > kBackOnLineNs) {
    return false;
  }
  line_ = before_jump_->line;
  series_ = before_jump_->series;
  before_jump_.reset();
  std::erase_if(low_points_, [&](const Observation& low) { return low.series > series_; });
  ++map_.jumps;
  return true;
}

void AudioClock::fit_phase() {
  double lowest = std::numeric_limits<double>::infinity();
  double second = lowest;
  for (const Observation& observation : recent_) {
    const double late = lateness_ns(observation);
    second = std::min(second, std::max(lowest, late));
    lowest = std::min(lowest, late);
  }
  // An observation far below the line is a wrong DAC time, unless the next ones make it a jump.
  const bool window_full = recent_.size() >= kPhaseObservations;
  const double threshold = jump_threshold_ns();
  double shift = lowest;
  if (window_full && lowest < -threshold) {
    shift = second < -threshold ? 0 : second;
  }
  if (window_full && shift > 0) {
    shift = shift / kSlowRiseCallbacks +
            std::max(0.0, shift - kLowerEdgeJitterShare * jitter_ns_) / kFastRiseCallbacks;
  }
  const Frame newest = recent_.back().frame;
  line_.heard_at = line_.time_of(newest) + Nanoseconds{std::llround(shift)};
  line_.first = newest;

  // Clipped, so that a stall does not pass for the usual jitter.
  jitter_ns_ +=
      (std::clamp(lateness_ns(recent_.back()), 0.0, threshold) - jitter_ns_) / kJitterCallbacks;
}

void AudioClock::fit_rate(const Observation& observation) {
  const auto interval = [&](const Observation& each) {
    return each.frame.index / rate_.frames(kLowPointEvery);
  };
  if (!low_points_.empty() && low_points_.back().series == observation.series &&
      interval(low_points_.back()) == interval(observation)) {
    if (lateness_ns(observation) < lateness_ns(low_points_.back())) {
      low_points_.back() = observation;
    }
    return;
  }
  // Each low point is paired with the one half its series later: long baselines, and no outlier
  // spoils more than one slope.
  std::vector<std::pair<double, FrameCount>> slopes;
  FrameCount total = 0;
  for (auto start = low_points_.begin(); start != low_points_.end();) {
    const auto end = std::find_if(start, low_points_.end(), [&](const Observation& low) {
      return low.series != start->series;
    });
    const auto half = (end - start + 1) / 2;
    for (auto low = start; half >= kShortestBaseline && end - low > half; ++low) {
      const FrameCount frames = low[half].frame - low->frame;
      const auto time = static_cast<double>((low[half].at_dac - low->at_dac).count());
      slopes.emplace_back(time / static_cast<double>(frames), frames);
      total += frames;
    }
    start = end;
  }
  std::ranges::sort(slopes);
  FrameCount below = 0;
  for (const auto& [slope, frames] : slopes) {
    below += frames;
    if (below >= total - below) {  // The median, with each slope weighted by its baseline.
      line_.ns_per_frame = std::clamp(slope, nominal_ns_per_frame_ * (1 - kLargestRateError),
                                      nominal_ns_per_frame_ * (1 + kLargestRateError));
      rate_learned_ = true;
      break;
    }
  }
  low_points_.push_back(observation);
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
