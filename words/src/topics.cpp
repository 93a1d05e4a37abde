#include "beatd/words/topics.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "beatd/error.hpp"
#include "beatd/words/text.hpp"

namespace beatd::words {
namespace {

constexpr double kMaxBars = 1024;

/// Takes the text up to the next slash off the front of a topic.
std::string_view take_part(std::string_view& topic) {
  const auto slash = topic.find('/');
  const auto part = topic.substr(0, slash);
  topic.remove_prefix(slash == std::string_view::npos ? topic.size() : slash + 1);
  return part;
}

Grid plain_grid(std::string_view text) {
  if (text == "beat") {
    return Grid::beat();
  }
  if (text == "bar") {
    return Grid::bar();
  }
  if (const auto quarters = note_quarters(text)) {
    return {.unit = Grid::Unit::note, .quarters = *quarters};
  }
  if (const auto bars = count_of(text, "bar");
      bars && *bars >= 1 && *bars <= kMaxBars && *bars == std::floor(*bars)) {
    return {.unit = Grid::Unit::bar, .bars = static_cast<int>(*bars)};
  }
  throw Error(fmt::format(
      "'{}' is not a grid; use beat, bar, 2bars, or a note from 1 to 64 such as 16n, 8t or 4d",
      printable(text)));
}

void check_feature(std::string_view name) {
  const Selector family{.name = std::string(name.substr(name.rfind('.') + 1))};
  if (std::ranges::none_of(feature_names(),
                           [&](std::string_view each) { return family.matches_name(each); }) ||
      name.ends_with('.')) {
    throw Error(
        unknown_name("feature", family.name, {feature_names().begin(), feature_names().end()}));
  }
}

void apply_grid_option(Grid& grid, std::string_view option) {
  if (option.starts_with("swing=")) {
    const auto swing = to_number(option.substr(6));
    if (!swing || *swing < 0.1 || *swing > 0.9) {
      throw Error("swing must be from 0.1 to 0.9; 0.5 is even");
    }
    grid.swing = *swing;
  } else if (option.starts_with("offset=")) {
    const bool early = option.substr(7).starts_with('-');
    const auto quarters = note_quarters(option.substr(early ? 8 : 7));
    if (!quarters) {
      throw Error("a grid's offset must be a note, such as 16n or -8t");
    }
    grid.offset = early ? -*quarters : *quarters;
  } else {
    throw Error(
        fmt::format("'{}' is not a grid option; there are swing= and offset=", printable(option)));
  }
}

}  // namespace

std::optional<double> count_of(std::string_view text, std::string_view unit) {
  if (text.ends_with('s')) {
    text.remove_suffix(1);
  }
  return text.ends_with(unit) ? to_number(text.substr(0, text.size() - unit.size())) : std::nullopt;
}

Grid parse_grid(std::string_view text) {
  const auto parts = split(text, ',');
  Grid grid = plain_grid(parts.front());
  for (std::size_t i = 1; i < parts.size(); ++i) {
    apply_grid_option(grid, parts[i]);
  }
  grid.name = text;
  return grid;
}

Lead parse_lead(std::string_view text) {
  if (const auto beats = count_of(text, "beat")) {
    return Beats{*beats};
  }
  double seconds = 0;
  try {
    seconds = parse_seconds(text);
  } catch (const Error&) {
    throw Error(
        fmt::format("'{}' is not a lead; write it as in 350ms, -0.1s or 2beats", printable(text)));
  }
  return Seconds{seconds};
}

Selector parse_selector(std::string_view topic) {
  const auto kind = take_part(topic);
  for (int index = 0; index <= static_cast<int>(EventKind::feature); ++index) {
    Selector selector = Selector::all(static_cast<EventKind>(index));
    if (kind_name(selector.kind) != kind) {
      continue;
    }
    if (selector.kind == EventKind::grid) {
      selector.grid = parse_grid(take_part(topic));
    }
    selector.player = take_part(topic);
    selector.name = topic.substr(0, topic.size() - (topic.ends_with('/') ? 1 : 0));
    const bool named = selector.kind == EventKind::cue || selector.kind == EventKind::cue_end ||
                       selector.kind == EventKind::segment || selector.kind == EventKind::feature;
    if (selector.kind == EventKind::feature) {
      check_feature(selector.name);
    }
    if (!named && !selector.name.empty()) {
      throw Error(fmt::format("a {} topic ends with the player's name", kind));
    }
    return selector;
  }
  throw Error(
      fmt::format("'{}' is not a kind of event; there are beat, bar, grid, cue, cue_end, segment, "
                  "feature and transport",
                  printable(kind)));
}

std::optional<Selector> parse_boundary(std::string_view text) {
  if (text == "now") {
    return std::nullopt;
  }
  if (text == "exit") {
    return Selector{.kind = EventKind::segment, .name = "exit"};
  }
  if (text == "cue" || text.starts_with("cue/")) {
    return Selector{.kind = EventKind::cue,
                    .name = std::string(text.substr(text == "cue" ? 3 : 4))};
  }
  return Selector{.kind = EventKind::grid, .grid = parse_grid(text)};
}

Topic parse_topic(std::string_view topic) {
  Topic parsed;
  parsed.revisions = topic.starts_with("revised/");
  if (parsed.revisions || topic.starts_with("lead/")) {
    take_part(topic);
    parsed.lead_text = take_part(topic);
    parsed.lead = parse_lead(parsed.lead_text);
  }
  if (topic.empty()) {
    throw Error("a topic needs a kind of event, as in lead/350ms/beat/");
  }
  parsed.selector = parse_selector(topic);
  return parsed;
}

TopicFilter::TopicFilter(const std::vector<std::string>& topics) {
  for (const std::string& text : topics) {
    prefixes_.push_back(text.ends_with('/') || text.empty() ? text : text + '/');
  }
  if (topics.empty() || std::erase(prefixes_, "") > 0) {
    for (const Selector& selector : musical_selectors()) {
      prefixes_.push_back(selector.topic_start());
    }
  }
  wants_status_ = std::erase(prefixes_, kStatusTopic) > 0;
  // These only add revisions to the leads that other topics start.
  const auto names_no_feed = [](const std::string& prefix) {
    return prefix.starts_with("revised/") && std::ranges::count(prefix, '/') < 3;
  };
  for (const std::string& prefix : prefixes_) {
    if (names_no_feed(prefix)) {
      continue;
    }
    Topic feed = parse_topic(prefix);
    feed.selector.player.clear();
    if (feed.selector.kind != EventKind::feature) {  // Those are worked out only by name.
      feed.selector.name.clear();
    }
    const auto covers = [](const Topic& wide, const Topic& narrow) {
      const std::string& name = narrow.selector.name;
      return wide.lead_text == narrow.lead_text &&
             wide.selector.topic_start() == narrow.selector.topic_start() &&
             (wide.selector.name.empty() ? !name.contains('.') : wide.selector.matches_name(name));
    };
    if (std::ranges::none_of(feeds_, [&](const Topic& other) { return covers(other, feed); })) {
      std::erase_if(feeds_, [&](const Topic& other) { return covers(feed, other); });
      feeds_.push_back(std::move(feed));
    }
  }
}

bool TopicFilter::wants(std::string_view topic) const {
  return std::ranges::any_of(prefixes_,
                             [&](const std::string& prefix) { return topic.starts_with(prefix); });
}

}  // namespace beatd::words
