#include "formats/timeline.hpp"

#include <fmt/core.h>

#include "beatd/error.hpp"
#include "beatd/words/text.hpp"

namespace beatd {
namespace {

/// In quarter notes: a stop lies this far after its beat, and a delay this far before.
constexpr double kBeside = 1e-6;
/// All the skipped beats are announced at once, so their number is bounded.
constexpr double kMostSkipped = 10'000;

class ChartClock {
 public:
  ChartClock(double start, double bpm) : seconds_(start), latest_(start), bpm_(bpm) {}

  void apply(const TimingEvent& event) {
    advance_to(event.quarter);
    switch (event.kind) {
      case TimingEvent::Kind::bpm:
        bpm_ = event.value;
        break;
      case TimingEvent::Kind::warp:
        warp_end_ = std::max(warp_end_, quarter_ + event.value);
        break;
      default:
        mark();
        seconds_ += event.value;
    }
  }

  TempoMap finish() {
    advance_to(warp_end_);
    if (bpm_ < 0) {
      throw Error("the last tempo is negative, so the song would never go on");
    }
    advance_to(quarter_ + (latest_ - seconds_) * bpm_ / 60);
    mark();
    return TempoMap{std::move(sections_)};
  }

  void begin_at(double quarter) {
    quarter_ = warp_end_ = quarter;
    latest_ = seconds_ += quarter * 60 / std::abs(bpm_);
  }

 private:
  void advance_to(double quarter) {
    if (quarter <= quarter_) {
      return;
    }
    mark();
    if (warp_end_ > quarter_) {
      quarter_ = std::min(quarter, warp_end_);
      mark();
    }
    const double arrival = seconds_ + (quarter - quarter_) * 60 / bpm_;
    if (seconds_ < latest_ && arrival > latest_) {
      quarter_ = std::min(quarter, quarter_ + (latest_ - seconds_) * bpm_ / 60);
      mark();
    }
    quarter_ = quarter;
    seconds_ = arrival;
    latest_ = std::max(latest_, seconds_);
  }

  /// Starts a section here, unless the last one leads here anyway.
  void mark() {
    latest_ = std::max(latest_, seconds_);
    const TempoSection here{{quarter_}, latest_, playable_bpm(std::abs(bpm_))};
    if (!(std::abs(latest_) < words::kLongestSeconds)) {
      throw Error("its timing runs for more than a year");
    }
    if (sections_.empty()) {
      sections_.push_back(here);
      return;
    }
    const TempoSection& last = sections_.back();
    const double early = -gap_before(here, last);
    skipped_ = early > 1e-6 ? skipped_ + early * last.bpm / 60 : 0;
    if (skipped_ > kMostSkipped) {
      throw Error("it skips more than the limit of 10,000 beats at once");
    }
    if (here.bpm != last.bpm || std::abs(early) > 1e-9) {
      sections_.push_back(here);
    }
  }

  double quarter_ = 0;
  double seconds_;
  double latest_;  ///< The furthest that `seconds_` has been.
  double bpm_;
  double warp_end_ = 0;
  double skipped_ = 0;
  std::vector<TempoSection> sections_;
};

}  // namespace

double playable_bpm(double bpm) { return std::clamp(bpm, kMinBpm, kMaxBpm); }

void doubt_slow_tempo(double bpm, MapFile& map, std::size_t line) {
  if (bpm < kMinBpm) {
    map.warn(
        fmt::format("a tempo of {:.3g} BPM is below the limit of 1 BPM, so beats and notes come "
                    "early until the next change of tempo",
                    bpm),
        line);
  }
}

TempoMap tempo_from_events(double start, double opening_bpm, std::vector<TimingEvent> events,
                           MapFile& map) {
  using enum TimingEvent::Kind;
  for (TimingEvent& event : events) {
    if (event.kind == bpm && std::abs(event.value) < 1e-3) {
      throw Error("it has a tempo of 0");
    }
    if (event.kind == bpm) {
      doubt_slow_tempo(std::abs(event.value), map);
    }
    event.quarter += event.kind == stop ? kBeside : event.kind == delay ? -kBeside : 0;
  }
  std::ranges::stable_sort(
      events, {}, [](const TimingEvent& event) { return std::pair{event.quarter, event.kind}; });
  for (const TimingEvent& event : events) {
    opening_bpm = event.kind == bpm && event.quarter <= 0 ? event.value : opening_bpm;
  }
  ChartClock clock(start, opening_bpm);
  if (std::ranges::any_of(events, [](auto& e) { return e.kind == delay && e.quarter < 0; })) {
    clock.begin_at(-kBeside);
  }
  for (const TimingEvent& event : events) {
    clock.apply(event);
  }
  return clock.finish();
}

}  // namespace beatd
