#include "beatd/judge.hpp"

#include <algorithm>

#include "beatd/error.hpp"

namespace beatd {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kFewestTaps = 8;
/// People tap within about 30 ms of their own mean. Far more than that is not tapping in time.
constexpr auto kWidestSpread = 70ms;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Judgement grade(Event target, DaemonTime input, const Windows& windows) {
  Judgement judgement{.target = {}, .error = input - target.heard_at, .window = "miss"};
  judgement.target = std::move(target);
  Nanoseconds narrowest = Nanoseconds::max();
  for (const Window& window : windows) {
    if (std::chrono::abs(judgement.error) <= window.within && window.within < narrowest) {
      narrowest = window.within;
      judgement.window = window.name;
      judgement.hit = true;
    }
  }
  return judgement;
}

}  // namespace

Windows default_windows() { return {{"perfect", 30ms}, {"good", 90ms}}; }

void check_windows(const Windows& windows) {
  for (const Window& window : windows) {
    if (window.name.empty() || window.within <= 0s || window.within > 5s) {
      throw Error("a judging window needs a name, and a width of more than 0 and at most 5 s");
    }
  }
}

std::optional<Judgement> judge(const Timeline& timeline, const Selector& selector, DaemonTime input,
                               const Windows& windows,
                               const std::function<bool(const std::string&)>& taken) {
  const ClockMap& clock = timeline.clock;
  const auto distance = [&](const Scheduled& event) {
    return std::chrono::abs(clock.time_of(event.frame->nearest()) - input);
  };
  for (const Nanoseconds reach : {100ms, 1000ms, 10'000ms}) {
    auto near = events_between(*timeline.plan, selector, clock.frame_at(input - reach).floor(),
                               clock.frame_at(input + reach).ceil());
    std::ranges::stable_sort(near, {}, distance);
    for (const Scheduled& candidate : near) {
      Event target = describe(*timeline.plan, clock, selector, candidate);
      if (!candidate.midway && !(taken && taken(target.id))) {
        return grade(std::move(target), input, windows);
      }
    }
  }
  return std::nullopt;
}

Calibration calibrate(std::span<const Nanoseconds> errors) {
  if (errors.size() < kFewestTaps) {
    throw Error("calibration needs at least 8 taps");
  }
  std::vector<double> taps;
  std::ranges::transform(errors, std::back_inserter(taps), [](auto e) { return to_seconds(e); });
  const double centre = median(taps);
  std::vector<double> deviations = taps;
  for (double& deviation : deviations) {
    deviation = std::abs(deviation - centre);
  }
  // About three standard deviations, measured in a way that strays cannot stretch.
  const double limit = std::max(4.5 * median(deviations), 0.01);
  std::erase_if(taps, [&](double tap) { return std::abs(tap - centre) > limit; });

  const auto count = static_cast<double>(taps.size());
  double mean = 0;
  double variance = 0;
  for (const double tap : taps) {
    mean += tap / count;
  }
  for (const double tap : taps) {
    variance += (tap - mean) * (tap - mean) / (count - 1);
  }
  const Calibration result{nanoseconds(mean), nanoseconds(std::sqrt(variance)), taps.size()};
  if (result.spread > kWidestSpread) {
    throw Error("the taps are too uneven to give an offset; try again, at a slower tempo");
  }
  return result;
}

}  // namespace beatd
