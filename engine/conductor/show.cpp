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

void add_layers(const Segment& segment, Show& show) {
  for (const Stem& stem : segment.stems) {
    if (!stem.name.empty()) {
      show.layers.emplace(stem.name, 1);
    }
  }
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

void check_gain(double level) {
  if (std::isnan(level) || level < 0 || level > 16) {
    throw Error("the gain must be from 0 to 16 (+24dB); write decibels as in -6dB");
  }
}

std::optional<Region> usable_marked_loop(const Segment& segment) {
  if (!segment.marked_loop) {
    return std::nullopt;
  }
  const auto [start, end] = *segment.marked_loop;
  if ((end < kForever && end > segment.length + kSeamGrace) ||
      std::min(end, segment.end()) - start < kShortestLoop) {
    return std::nullopt;
  }
  return Region{segment.snap(start), segment.snap(end)};
}

Region loop_between(const Segment& segment, const std::optional<Place>& start,
                    const std::optional<Place>& end) {
  if (const auto marked = usable_marked_loop(segment); marked && !start && !end) {
    return *marked;
  }
  const SongTime from = start ? segment.score->time_of(*start) : segment.entry;
  const SongTime to = end ? segment.score->time_of(*end) : kForever;
  if (from < -kSeamGrace || (end && to > segment.length + kSeamGrace)) {
    throw Error(fmt::format("the loop must lie within the song, from 0:00.000 to {}",
                            words::format_clock(to_seconds(segment.length))));
  }
  if (std::min(to, segment.length) - from < kShortestLoop) {
    throw Error("a loop must end at least 50ms after it starts");
  }
  return {segment.snap(from), segment.snap(to)};
}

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

void Show::add(std::shared_ptr<const Segment> segment) {
  const std::string& name = segment->name.text();
  add_layers(*segment, *this);
  start = states.empty() ? name : start;
  states[name] = name;
  segments[name] = std::move(segment);
}

void Show::add(std::shared_ptr<const Playlist> playlist) {
  const std::string name = playlist->name;
  states[name] = name;
  playlists[name] = std::move(playlist);
}

void Show::add(Stinger stinger) {
  const std::string& name = stinger.segment->name.text();
  add_layers(*stinger.segment, *this);
  stingers[name] = std::move(stinger);
}

const Rule& Show::rule_for(Side from, Side to, bool between_items) const {
  const Rule* best = &rules.front();
  std::pair best_score{0, 0};
  for (const Rule& rule : rules) {
    const bool segments_only =
        between_items && (rule.from.ends_with('*') || rule.to.ends_with('*'));
    const auto score_of = [&](std::string_view pattern, Side side) {
      return specificity(pattern, segments_only ? Side{side.segment, {}, {}} : side);
    };
    const int to_score = score_of(rule.to, to);
    const int from_score = to_score < 0 ? -1 : score_of(rule.from, from);
    if (const std::pair score{from_score + to_score, to_score};
        from_score >= 0 && score >= best_score) {
      best = &rule;
      best_score = score;
    }
  }
  return *best;
}

}  // namespace beatd
