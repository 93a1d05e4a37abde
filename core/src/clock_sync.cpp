#include "beatd/clock_sync.hpp"

#include <limits>
#include <span>
#include <vector>

namespace beatd {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kProbesKept = 480;
/// Crystals stay within 100 ppm, and NTP slews by at most 500.
constexpr double kLargestSkew = 600e-6;
constexpr double kUsualSkew = 50e-6;
constexpr double kStretches = 12;
constexpr double kNoiseFloorNs = 10'000;
/// Probes go in runs, because the first after a rest meets cold caches one way and not the other.
constexpr std::size_t kProbesInRun = 4;
/// An estimate this far outside a probe's bounds means that a clock was stepped or suspended.
constexpr auto kClockStep = 5ms;

/// Limits on the offset, in nanoseconds from a reference, at a time from the newest probe.
struct Bound {
  double time;
  double lower;
  double upper;
};

/// What a stretch of probes leaves possible, once a skew is taken out.
Bound corridor(std::span<const Bound> bounds, double skew) {
  const auto lower = [&](const Bound& bound) { return bound.lower - skew * bound.time; };
  const auto upper = [&](const Bound& bound) { return bound.upper - skew * bound.time; };
  const Bound& floor = *std::ranges::max_element(bounds, {}, lower);
  const Bound& ceiling = *std::ranges::min_element(bounds, {}, upper);
  return {(floor.time + ceiling.time) / 2, lower(floor), upper(ceiling)};
}

struct Line {
  double offset = 0;
  double skew = 0;
  double width = 0;  ///< Of the narrowest corridor.
};

/// Weighted least squares through the middles of the corridors of equal stretches of time.
Line refit(std::span<const Bound> bounds, double skew) {
  const double length = -bounds.front().time / kStretches;
  std::vector<Bound> corridors;
  Line line{.width = std::numeric_limits<double>::infinity()};
  while (!bounds.empty()) {
    const auto end =
        std::ranges::upper_bound(bounds, bounds.front().time + length, {}, &Bound::time);
    const auto count = std::max<std::size_t>(1, static_cast<std::size_t>(end - bounds.begin()));
    corridors.push_back(corridor(bounds.first(count), skew));
    line.width = std::min(line.width, std::abs(corridors.back().upper - corridors.back().lower));
    bounds = bounds.subspan(count);
  }
  // A corridor that is wider than the narrowest can be off-centre by that much.
  const auto weight = [&](const Bound& each) {
    return std::pow(std::abs(each.upper - each.lower) - 0.9 * line.width + kNoiseFloorNs, -2);
  };
  double total = 0;
  double mean_time = 0;
  double mean_offset = 0;
  for (const Bound& each : corridors) {
    total += weight(each);
    mean_time += weight(each) * each.time;
    mean_offset += weight(each) * (each.lower + each.upper) / 2;
  }
  mean_time /= total;
  mean_offset /= total;
  // The usual skew counts as one more reading, so that early noise does not pass for a large one.
  double spread = 1 / (kUsualSkew * kUsualSkew * 16);
  double lean = -skew * spread;
  for (const Bound& each : corridors) {
    spread += weight(each) * std::pow(each.time - mean_time, 2);
    lean += weight(each) * (each.time - mean_time) * ((each.lower + each.upper) / 2 - mean_offset);
  }
  line.skew = std::clamp(skew + lean / spread, -kLargestSkew, kLargestSkew);
  line.offset = mean_offset - (line.skew - skew) * mean_time;
  return line;
}

}  // namespace

void ClockSync::observe(const SyncProbe& probe) {
  if (probe.answered < estimate_.to_daemon(probe.sent) - estimate_.uncertainty - kClockStep ||
      probe.answered > estimate_.to_daemon(probe.received) + estimate_.uncertainty + kClockStep) {
    probes_.clear();
  }
  probes_.push_back(probe);
  ++count_;
  if (probes_.size() > kProbesKept) {
    probes_.pop_front();
  }
  ready_ = ready_ || probes_.size() >= kProbesInRun;

  const auto offset_at = [](const SyncProbe& each, ClientTime time) {
    return each.answered.time_since_epoch() - time.time_since_epoch();
  };
  const auto ns = [](Nanoseconds time) { return static_cast<double>(time.count()); };
  const Nanoseconds reference = offset_at(probe, probe.received);
  std::vector<Bound> bounds;
  bounds.reserve(probes_.size());
  for (const SyncProbe& each : probes_) {
    bounds.push_back({ns(each.sent + (each.received - each.sent) / 2 - probe.received),
                      ns(offset_at(each, each.received) - reference),
                      ns(offset_at(each, each.sent) - reference)});
  }

  // If no offset at all fits every probe, the two share a clock, and that answer is exact.
  if (const Bound all = corridor(bounds, 0);
      all.lower <= -ns(reference) && -ns(reference) <= all.upper) {
    estimate_ = {.origin = probe.received,
                 .uncertainty = nanoseconds((all.upper - all.lower) / 2e9)};
    return;
  }
  const Line line = refit(bounds, refit(bounds, estimate_.skew).skew);
  estimate_ = {.origin = probe.received,
               .offset = reference + nanoseconds(line.offset / 1e9),
               .skew = line.skew,
               .uncertainty = nanoseconds(line.width / 2e9)};
}

Nanoseconds ClockSync::probe_interval() const {
  if (count_ % kProbesInRun != 0 || !ready_) {
    return 0ms;
  }
  if (probes_.size() < 40) {
    return 20ms;
  }
  return probes_.size() < 200 ? 160ms : 1s;
}

}  // namespace beatd
