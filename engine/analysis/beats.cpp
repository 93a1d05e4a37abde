#include "analysis/beats.hpp"

#include <numeric>

#include "analysis/steady_grid.hpp"
#include "formats/formats.hpp"

namespace beatd {
namespace {

constexpr double kAttackRate = 400;

/// In quarter notes.
double beat_length(const BeatHints& hints) {
  return hints.meter ? hints.meter->bar_length() / hints.meter->beats() : 1;
}

/// The mean chance of a beat at the beats, of which 85% is as sure as the network gets.
double confidence_in(std::span<const double> beats, const BeatOdds& odds) {
  double at_beats = 0;
  for (const double beat : beats) {
    at_beats += chance_of(odds_near(odds.beat, beat));
  }
  return std::min(1.0, at_beats / static_cast<double>(beats.size()) / 0.85);
}

std::vector<double> likelier_than(double chance, std::vector<double> beats, const BeatOdds& odds) {
  std::erase_if(beats,
                [&](double beat) { return chance_of(odds_near(odds.beat, beat)) <= chance; });
  return beats;
}

double median_gap(std::span<const double> beats) {
  std::vector<double> gaps(beats.size());
  std::adjacent_difference(beats.begin(), beats.end(), gaps.begin());
  std::nth_element(gaps.begin() + 1, gaps.begin() + std::ssize(gaps) / 2, gaps.end());
  return gaps[gaps.size() / 2];
}

/// The grid of the beats that were `heard`, which are the stronger ones of those `tracked`.
std::optional<SteadyGrid> grid_in_range(std::span<const double> heard,
                                        const std::vector<double>& tracked, const BeatOdds& odds,
                                        Attacks attacks, BpmRange range) {
  constexpr double kSure = 0.7;
  const auto in_range = [&](double period) {
    return 60 / period > range.lowest * 0.98 && 60 / period < range.highest * 1.02;
  };
  const double gap = median_gap(heard);
  const auto grid = steady_grid(heard, attacks, in_range(gap) ? gap : median_gap(tracked), false);
  return grid && in_range(grid->period) &&
                 !leaves_for_good(likelier_than(kSure, tracked, odds), attacks, *grid)
             ? grid
             : std::nullopt;
}

std::vector<double> beats_of(SteadyGrid grid, double length_seconds) {
  const auto first = std::llround(std::ceil((-0.03 - grid.offset) / grid.period));
  const double start = grid.offset + static_cast<double>(first) * grid.period;
  // A beat within the error of the start is on it, as in a loop that was cut to the bar.
  const double shift = start < 0.008 ? start : 0;
  std::vector<double> beats;
  for (int beat = 0; start + beat * grid.period < length_seconds; ++beat) {
    beats.push_back(start - shift + beat * grid.period);
  }
  return beats;
}

/// Like downbeat_gains(), for a bare metronome, whose only sign of a bar is a stronger or higher
/// click. Empty if anything sounds between the beats.
std::optional<std::vector<double>> accent_gains(std::span<const double> beats,
                                                const std::vector<float>& attacks) {
  const auto attack_at = [&](double seconds) {
    return attacks.begin() +
           std::clamp<std::ptrdiff_t>(std::llround(seconds * kAttackRate), 0, std::ssize(attacks));
  };
  std::vector<double> strengths;
  for (const double beat : beats) {
    strengths.push_back(std::reduce(attack_at(beat - 0.04), attack_at(beat + 0.04), 0.0));
  }
  if (std::reduce(strengths.begin(), strengths.end()) <
      0.98 * std::reduce(attacks.begin(), attacks.end(), 0.0)) {
    return std::nullopt;
  }
  std::vector<double> sorted = strengths;
  std::ranges::sort(sorted);
  const double plain = sorted[sorted.size() * 11 / 20];  // Above half, so a backbeat is no accent.
  const auto first_heard =
      std::ranges::find_if(strengths, [&](double each) { return each > plain / 2; });
  for (double& strength : strengths) {
    strength = strength > 1.25 * plain ? 3 : 0;
  }
  if (first_heard != strengths.end() && sorted.back() <= 1.25 * plain) {
    *first_heard = 3;
  }
  return strengths;
}

}  // namespace

bool spans_whole_beats(double seconds, double bpm) {
  constexpr double kCutWithin = 0.001;  // Seconds.
  return seconds > 30 / bpm && std::abs(std::remainder(seconds, 60 / bpm)) < kCutWithin;
}

std::optional<Timing> FoundBeats::timing(const BeatHints& hints) const {
  if (follows_tag) {
    return Timing{TempoMap{hints.tagged_bpm.value()}, MeterMap{hints.meter.value_or(Meter{})}};
  }
  if (seconds.empty()) {
    return std::nullopt;
  }
  std::vector<std::size_t> downbeats;
  for (std::size_t beat = 0; beat < numbers.size(); ++beat) {
    if (numbers[beat] == 1) {
      downbeats.push_back(beat);
    }
  }
  MapFile remarks;
  Timing timing = timing_of_beats(seconds, downbeats, remarks);
  if (steady_bpm) {
    timing = {TempoMap(*steady_bpm, to_seconds(timing.tempo.time_of({}))),
              MeterMap{Meter(std::ranges::max(numbers), 4)}};
  }
  if (hints.meter) {
    std::vector<TempoSection> sections = timing.tempo.sections();
    for (TempoSection& section : sections) {
      section.quarter.count *= beat_length(hints);
      section.bpm *= beat_length(hints);
    }
    timing = {TempoMap(std::move(sections)), MeterMap{*hints.meter}};
  }
  return timing;
}

BeatFinder::BeatFinder(SampleRate rate)
    : rate_(rate),
      reducer_(rate.hertz, kBeatSampleRate),
      bands_(reducer_.rate()),
      framer_(reducer_.rate(), kBeatFrameRate, bands_.size(),
              [this](std::span<const float> frame) { network_.push(bands_.of(frame)); }),
      attack_framer_(reducer_.rate(), kAttackRate,
                     2 * static_cast<std::size_t>(reducer_.rate() / kAttackRate / 2 + 1),
                     [this](std::span<const float> frame) {
                       // Differences, so that the slow swing of a bass note is no attack.
                       const float level = std::sqrt(std::transform_reduce(
                           frame.begin() + 1, frame.end(), frame.begin(), 0.0F, std::plus<>{},
                           [](float a, float b) { return (a - b) * (a - b); }));
                       attacks_.push_back(std::max(0.0F, level - std::ranges::max(recent_levels_)));
                       recent_levels_.at(attacks_.size() % recent_levels_.size()) = level;
                     }) {}

void BeatFinder::push(std::span<const float> stereo) {
  constexpr std::chrono::milliseconds kOpening{30};
  const auto opening =
      std::clamp<FrameCount>(2 * (rate_.frames(kOpening) - frames_), 0, std::ssize(stereo));
  for (const float sample : stereo.first(static_cast<std::size_t>(opening))) {
    opening_peak_ = std::max(opening_peak_, std::abs(sample));
  }
  frames_ += std::ssize(stereo) / 2;
  const auto mono = reducer_.reduce(stereo);
  framer_.push(mono);
  attack_framer_.push(mono);
}

FoundBeats BeatFinder::finish(const BeatHints& hints) {
  framer_.finish();
  attack_framer_.finish();
  const BeatOdds odds = network_.finish();
  return hints.tagged_bpm && !hints.bpm && !hints.range ? find_near_tag(odds, hints)
                                                        : find(odds, hints);
}

FoundBeats BeatFinder::find_near_tag(const BeatOdds& odds, BeatHints hints) const {
  constexpr double kNear = 0.03;      // Seconds.
  constexpr float kAudible = 0.003F;  // -50 dB.
  const double tag = hints.tagged_bpm.value();
  const double length = to_seconds(rate_.duration(frames_));
  hints.range = {tag / 1.04, tag * 1.04};
  FoundBeats found = find(odds, hints);
  // The tag stands, unless the music plainly drifts from it. One with decimals was not rounded.
  const double error = std::abs(found.steady_bpm.value_or(0) * beat_length(hints) - tag);
  const double drift = error / tag * length;
  if (drift < (tag == std::round(tag) ? 0.012 : 0.04) || (found.is_doubtful() && error > 1)) {
    hints.bpm = tag;
    found = find(odds, hints);
  }
  // A loop's accents may lie between its beats.
  const auto on_grid = std::ranges::count_if(
      found.seconds, [&](double beat) { return std::abs(std::remainder(beat, 30 / tag)) < kNear; });
  const bool is_loop = spans_whole_beats(length, tag) && opening_peak_ > kAudible &&
                       (found.is_doubtful() || 2 * on_grid > std::ssize(found.seconds));
  if (is_loop || found.seconds.empty()) {
    return {.steady_bpm = tag,
            .confidence = is_loop ? 1.0 : 0.0,
            .length_seconds = length,
            .follows_tag = true};
  }
  return found;
}

FoundBeats BeatFinder::find(const BeatOdds& odds, const BeatHints& hints) const {
  constexpr std::size_t kFewestBeats = 4;
  constexpr double kAudible = 0.15;
  constexpr double kLeastConfidence = 0.2;
  const auto per_beat = [&](double bpm) {
    return std::clamp(bpm / beat_length(hints), 20.0, 500.0);
  };
  const BpmRange range =
      hints.bpm     ? BpmRange{per_beat(*hints.bpm) / 1.04, per_beat(*hints.bpm) * 1.04}
      : hints.range ? BpmRange{per_beat(hints.range->lowest), per_beat(hints.range->highest)}
                    : BpmRange{};
  FoundBeats found{.seconds = likeliest_beats(odds.beat, range),
                   .length_seconds = static_cast<double>(attacks_.size()) / kAttackRate};
  const std::vector<double> heard = likelier_than(kAudible, found.seconds, odds);
  if (heard.size() < kFewestBeats) {
    return {.length_seconds = found.length_seconds};
  }
  // Before the first beat that is heard, and after the last, the tempo just carries on.
  const auto is_outside = [&](double beat) {
    return beat < heard.front() - 0.05 || beat > heard.back() + 0.05;
  };
  std::erase_if(found.seconds, is_outside);
  found.confidence = confidence_in(found.seconds, odds);
  const bool mostly_silent = heard.back() - heard.front() < std::min(8.0, found.length_seconds / 3);
  if (!hints.bpm && (found.confidence < kLeastConfidence || mostly_silent)) {
    return {.length_seconds = found.length_seconds};
  }
  const Attacks attacks{attacks_, kAttackRate};
  const auto grid = hints.bpm ? steady_grid(heard, attacks, 60 / per_beat(*hints.bpm), true)
                              : grid_in_range(heard, found.seconds, odds, attacks, range);
  if (grid) {
    found.steady_bpm = std::round(60 / grid->period * 1e4) / 1e4;
    found.seconds = beats_of(*grid, found.length_seconds);
    std::vector<double> within = found.seconds;
    std::erase_if(within, is_outside);
    found.confidence = within.empty() ? 0 : confidence_in(within, odds);
  }
  std::vector<double> gains = downbeat_gains(found.seconds, odds);
  if (grid && found.seconds.front() == 0 &&
      std::abs(std::remainder(found.length_seconds, grid->period)) < 0.015) {
    // A loop starts on its downbeat, though its drums may sound the same from the third beat.
    gains.front() += 8 + 0.5 * static_cast<double>(gains.size());
  }
  found.numbers =
      likeliest_bars(accent_gains(found.seconds, attacks_).value_or(gains),
                     hints.meter ? std::vector{hints.meter->beats()} : std::vector{4, 3},
                     !found.steady_bpm && !hints.meter);
  return found;
}

}  // namespace beatd
