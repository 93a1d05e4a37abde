#include "conductor/show.hpp"

#include <fmt/core.h>

#include "beatd/search.hpp"
#include "beatd/words/topics.hpp"

namespace beatd {
namespace {

/// Negative if the pattern does not match.
int specificity(std::string_view pattern, Side side) {
  constexpr int kExact = 1000;  // More than any prefix is long.
  int score = 3 * kExact;
  for (const std::string_view name : {side.segment, side.playlist, side.state}) {
    if (pattern == name) {
      return score;
    }
    score -= kExact;
  }
  const std::string_view prefix = pattern.substr(0, pattern.size() - 1);
  const bool matches = pattern.ends_with('*') &&
                       (side.segment.starts_with(prefix) || side.playlist.starts_with(prefix) ||
                        side.state.starts_with(prefix));
  return matches ? static_cast<int>(prefix.size()) : -1;
}

const std::map<std::string, Entrance::Kind>& entrances() {
  using Kind = Entrance::Kind;
  static const std::map<std::string, Kind> kinds{{"entry", Kind::entry},
                                                 {"same_beat", Kind::same_beat},
                                                 {"last_left", Kind::last_left},
                                                 {"cue/NAME", Kind::cue}};
  return kinds;
}

}  // namespace

FadeLength FadeLength::parse(std::string_view text) {
  FadeLength length{.beats = words::count_of(text, "beat").value_or(0),
                    .bars = words::count_of(text, "bar").value_or(0)};
  if (!words::count_of(text, "beat") && !words::count_of(text, "bar")) {
    length.time = song_time(words::parse_seconds(text));
  }
  const double amount = to_seconds(length.time) + length.beats + length.bars;
  if (amount < 0 || amount > 600) {
    throw Error("a fade must be from 0 to 600 seconds, beats or bars");
  }
  return length;
}

SongTime FadeLength::from(const Score& score, SongTime start) const {
  if (!score.tempo || beats + bars == 0) {
    return time;
  }
  const int beats_in_bar = score.meters.place_at(score.tempo->quarter_at(start)).meter->beats();
  const double end = score.beats_at(start) + beats + bars * beats_in_bar;
  return score.tempo->time_of(score.meters.quarter_of_beats(end)) - start;
}

Entrance Entrance::parse(std::string_view text) {
  if (text.starts_with("cue/")) {
    return {Kind::cue, std::string(text.substr(4))};
  }
  return {named(entrances(), "way to enter", words::lower(text))};
}

std::string Entrance::text() const {
  const auto is_mine = [&](const auto& entry) { return entry.second == kind; };
  return kind == Kind::cue ? "cue/" + cue : std::ranges::find_if(entrances(), is_mine)->first;
}

Nanoseconds parse_notice(std::string_view text) {
  const Nanoseconds notice = nanoseconds(words::parse_seconds(text));
  if (notice < Nanoseconds::zero() || notice > kMaxLead) {
    throw Error("notice must be from 0 to 10 s");
  }
  return notice;
}

double Curve::at(double x) const {
  const auto point = piece_at(points, x, &std::pair<double, double>::first);
  const auto next = std::next(point);
  if (next == points.end() || x <= point->first) {
    return point->second;
  }
  return std::lerp(point->second, next->second, (x - point->first) / (next->first - point->first));
}

const Rule& Show::rule_for(Side from, Side to) const {
  const Rule* best = &rules.front();
  std::pair best_score{0, 0};
  for (const Rule& rule : rules) {
    const int to_score = specificity(rule.to, to);
    const int from_score = to_score < 0 ? -1 : specificity(rule.from, from);
    if (const std::pair score{from_score + to_score, to_score};
        from_score >= 0 && score >= best_score) {
      best = &rule;
      best_score = score;
    }
  }
  return *best;
}

}  // namespace beatd
