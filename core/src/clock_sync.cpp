#include "beatd/clock_sync.hpp"

#include <limits>
#include <vector>

namespace beatd {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kProbesKept = 480;
constexpr std::size_t kProbesToStart = 4;
/// Crystals stay within 100 ppm, and NTP slews by at most 500.
constexpr double kLargestSkew = 600e-6;
/// Over less time than this, noise would pass for skew.
constexpr auto kSkewBaseline = 2s;
/// An estimate this far outside a probe's bounds means that a clock was stepped or suspended.
constexpr auto kClockStep = 5ms;

/// Limits on the offset, in nanoseconds from a reference, at a time from the newest probe.
struct Bound {
  double time;
  double lower;
  double upper;
};

std::pair<double, double> corridor(const std::vector<Bound>& bounds, double skew) {
  double upper = std::numeric_limits<double>::infinity();
  double lower = -upper;
  for (const Bound& bound : bounds) {
    lower = std::max(lower, bound.lower - skew * bound.time);
    upper = std::min(upper, bound.upper - skew * bound.time);
  }
  return {lower, upper};
}

/// The corridor's width is concave in the skew, so a ternary search finds its widest.
double widest_skew(const std::vector<Bound>& bounds) {
  const auto width = [&](double skew) {
    const auto [lower, upper] = corridor(bounds, skew);
    return upper - lower;
  };
  double low = -kLargestSkew;
  double high = kLargestSkew;
  while (high - low > 1e-8) {
    const double third = (high - low) / 3;
    if (width(low + third) < width(high - third)) {
      low += third;
    } else {
      high -= third;
    }
  }
  return (low + high) / 2;
}

}  // namespace

void ClockSync::observe(const SyncProbe& probe) {
  if (probe.answered < estimate_.to_daemon(probe.sent) - estimate_.uncertainty - kClockStep ||
      probe.answered > estimate_.to_daemon(probe.received) + estimate_.uncertainty + kClockStep) {
    probes_.clear();
  }
  probes_.push_back(probe);
  if (probes_.size() > kProbesKept) {
    probes_.pop_front();
  }
  ready_ = ready_ || probes_.size() >= kProbesToStart;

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
  if (const auto [lower, upper] = corridor(bounds, 0);
      lower <= -ns(reference) && -ns(reference) <= upper) {
    estimate_ = {.origin = probe.received, .uncertainty = nanoseconds((upper - lower) / 2e9)};
    return;
  }
  const double skew = probe.sent - probes_.front().sent < kSkewBaseline ? 0 : widest_skew(bounds);
  const auto [lower, upper] = corridor(bounds, skew);
  estimate_ = {.origin = probe.received,
               .offset = reference + nanoseconds((lower + upper) / 2e9),
               .skew = skew,
               .uncertainty = nanoseconds(std::abs(upper - lower) / 2e9)};
}

Nanoseconds ClockSync::probe_interval() const {
  if (probes_.size() < 40) {
    return probes_.size() < kProbesToStart ? 0ms : 5ms;
  }
  return probes_.size() < 200 ? 40ms : 250ms;
}

}  // namespace beatd
