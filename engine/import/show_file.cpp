#include "import/show_file.hpp"

#include <fmt/core.h>

#include "beatd/words/topics.hpp"
#include "conductor/show.hpp"

namespace beatd {
namespace {

template <class Map>
auto name_in(const Map& map, std::string_view kind) {
  return [&map, kind](const std::string& name) {
    named(map, kind, name);
    return name;
  };
}

std::optional<Selector> read_boundary(std::string_view text) {
  return words::parse_boundary(text.starts_with("cue/") ? std::string(text) : words::lower(text));
}

/// Reads playlists, each after those that it holds.
class PlaylistReader {
 public:
  PlaylistReader(const Section& top, Show& show) : show_(show) {
    for (const auto& [name, section] : top.entries("playlists")) {
      sections_.emplace(name, section);
    }
  }

  void read_all() {
    for (const auto& [name, section] : sections_) {
      read(name, section, 1);
    }
  }

 private:
  /// Returns how many levels it has.
  std::size_t read(const std::string& name, const Section& where, std::size_t depth) {
    const auto [levels, is_new] = levels_.try_emplace(name, 0);
    if (!is_new && levels->second == 0) {
      throw where.error(fmt::format("the playlist '{}' holds itself", words::printable(name)));
    }
    if (depth + levels->second > kDeepestPlaylist + (is_new ? 0 : 1)) {
      throw where.error("playlists can be at most 16 deep");
    }
    if (!is_new) {
      return levels->second;
    }

    const Section& section = sections_.at(name);
    section.allow({"items", "order", "loop", "wait"});
    static const std::map<std::string, Playlist::Order> orders{
        {"sequence", Playlist::Order::sequence},
        {"shuffle", Playlist::Order::shuffle},
        {"random", Playlist::Order::random}};
    Playlist playlist{name};
    section.read("order", playlist.order,
                 [](auto& text) { return named(orders, "order", words::lower(text)); });
    section.read("wait", playlist.wait, parse_length);
    playlist.loop = !section.find("loop") || section.need("loop").flag();
    std::size_t inner_levels = 0;
    for (const Section& each : section.need("items").items()) {
      Playlist::Item& item = playlist.items.emplace_back(read_item(each));
      if (!show_.segments.contains(item.name)) {
        inner_levels = std::max(inner_levels, read(item.name, each, depth + 1));
        item.playlist = show_.playlists.at(item.name);
      }
    }
    if (playlist.items.empty() || show_.segments.contains(name)) {
      throw section.error("a playlist needs items, and a name that no segment has");
    }
    show_.add(std::make_shared<const Playlist>(std::move(playlist)));
    return levels->second = inner_levels + 1;
  }

  [[nodiscard]] Playlist::Item read_item(const Section& item) const {
    if (!item.is_table()) {
      return {sections_.contains(item.text()) ? item.text()
                                              : item.as(name_in(show_.segments, "segment"))};
    }
    item.allow({"segment", "playlist", "times", "loop", "weight"});
    const double times = item.find("times") ? item.need("times").number(1, 1e6) : 1;
    const bool loops = item.find("loop") && item.need("loop").flag();
    if (times != std::floor(times)) {
      throw item.error("times must be a whole number");
    }
    if ((loops && item.find("times")) || (item.find("segment") && item.find("playlist"))) {
      throw item.error("an item has a segment or a playlist, and times or loop, but not both");
    }
    return {item.find("playlist") ? item.need("playlist").as(name_in(sections_, "playlist"))
                                  : item.need("segment").as(name_in(show_.segments, "segment")),
            loops ? std::nullopt : std::optional(static_cast<int>(times)),
            item.find("weight") ? item.need("weight").number(1e-6, 1e6) : 1};
  }

  static constexpr std::size_t kDeepestPlaylist = 16;

  Show& show_;
  std::map<std::string, Section> sections_;
  std::map<std::string, std::size_t> levels_;  ///< 0 while it is being read.
};

/// A rule that names a cue must find it in the segment that it names or, for a playlist or a
/// wildcard, in some segment.
void check_cue(const Section& where, const Show& show, const std::string& side,
               const Selector& cue) {
  const auto state = show.states.find(side);
  const bool one = state != show.states.end() && show.segments.contains(state->second);
  std::vector<std::string> names;
  for (const auto& [name, segment] : show.segments) {
    for (const Cue& each :
         !one || name == state->second ? segment->score->cues.all() : CueList::Range{}) {
      if (cue.matches_name(each.name)) {
        return;
      }
      names.push_back(each.name);
    }
  }
  throw where.error(fmt::format("in '{}', {}", side, words::unknown_name("cue", cue.name, names)));
}

Rule read_rule(const Section& section, const Show& show) {
  section.allow(
      {"from", "to", "leave", "enter", "fade", "fade_in", "fade_out", "bridge", "notice"});
  const auto side = [&](const std::string& pattern) {
    const bool matches =
        pattern.ends_with('*') && std::ranges::any_of(show.states, [&](auto& state) {
          return state.first.starts_with(pattern.substr(0, pattern.size() - 1));
        });
    return matches ? pattern : name_in(show.states, "segment, playlist or state")(pattern);
  };
  Rule rule = show.rules.front();
  section.read("from", rule.from, side);
  section.read("to", rule.to, side);
  section.read("leave", rule.leave, read_boundary);
  section.read("enter", rule.enter, Entrance::parse);
  section.read("fade", rule.fade_out, FadeLength::parse);
  rule.fade_in = rule.fade_out;
  section.read("fade_in", rule.fade_in, FadeLength::parse);
  section.read("fade_out", rule.fade_out, FadeLength::parse);
  section.read("bridge", rule.bridge, name_in(show.segments, "segment"));
  section.read("notice", rule.notice, parse_notice);
  if (rule.leave && rule.leave->kind == EventKind::cue) {
    check_cue(section.need("leave"), show, rule.from, *rule.leave);
  }
  if (rule.enter.kind == Entrance::Kind::cue) {
    check_cue(section.need("enter"), show, rule.to, {.name = rule.enter.cue});
  }
  if (!rule.bridge.empty() && show.segments.at(rule.bridge)->stems.empty() &&
      show.segments.at(rule.bridge)->end() == kForever) {
    throw section.need("bridge").error("a bridge must end; give this one an exit");
  }
  return rule;
}

Stinger read_stinger(const std::string& name, const Section& section, const ImportContext& context,
                     Show& show) {
  Stinger stinger{std::make_shared<const Segment>(
      read_sound(name, section, {"sync", "cooldown", "at"}, context, show))};
  if (stinger.segment->stems.empty()) {
    throw section.error("'audio' is missing");
  }
  section.read("sync", stinger.sync, [&](std::string_view text) {
    const SongTime sync = stinger.segment->score->time_of(words::parse_place(text));
    if (sync < SongTime::zero() || sync > std::min<SongTime>(kMaxLead, stinger.segment->length)) {
      throw Error("the sync point must lie within the audio, and within its first 10 s");
    }
    return sync;
  });
  section.read("cooldown", stinger.cooldown, parse_length);
  section.read("at", stinger.at, read_boundary);
  return stinger;
}

Curve read_curve(const Section& section, double lowest, double highest) {
  Curve curve;
  for (const Section& point : section.items()) {
    const auto pair = point.items();
    if (pair.size() != 2) {
      throw point.error("a curve is a list of points, as in [[0, 0], [1, 1]]");
    }
    curve.points.emplace_back(pair[0].number(-1e12, 1e12), pair[1].number(lowest, highest));
  }
  std::ranges::stable_sort(curve.points, {}, &std::pair<double, double>::first);
  return curve.points.empty() ? throw section.error("a curve needs at least one point") : curve;
}

void check_layer(const Section& where, const Show& show, const std::string& layer) {
  if (!show.layers.contains(layer)) {
    throw where.error(words::unknown_name("stem", layer, names_in(show.layers)));
  }
}

Parameter read_parameter_spec(const Section& section, const Show& show) {
  section.allow({"value", "glide", "layers", "speed"});
  Parameter parameter{.value =
                          section.find("value") ? section.need("value").number(-1e12, 1e12) : 0};
  section.read("glide", parameter.glide,
               [](auto& text) { return nanoseconds(to_seconds(parse_length(text))); });
  for (const auto& [layer, curve] : section.entries("layers")) {
    check_layer(curve, show, layer);
    parameter.layers[layer] = read_curve(curve, 0, 16);
  }
  if (const auto speed = section.find("speed")) {
    parameter.speed = read_curve(*speed, kMinSpeed, kMaxSpeed);
  }
  return parameter;
}

void read_sounds(const Section& top, const std::filesystem::path& path,
                 const ImportContext& context, Show& show) {
  std::size_t first_line = SIZE_MAX;
  for (const auto& [name, section] : top.entries("segments")) {
    show.add(std::make_shared<const Segment>(read_segment(name, section, context, show)));
    if (section.line() < first_line) {
      first_line = section.line();
      show.start = name;
    }
  }
  if (show.segments.empty()) {
    throw file_error(path, "a show needs at least one [segments.NAME]");
  }
  for (const auto& [name, section] : top.entries("stingers")) {
    show.add(read_stinger(name, section, context, show));
  }
}

}  // namespace

Show read_show(const std::filesystem::path& path, const ImportContext& context) {
  const toml::table table = read_toml(path);
  const Section top(table, path);
  if (const auto version = top.find("version"); version && version->text() != "1") {
    throw version->error("this beatd reads shows of version 1");
  }
  top.allow({"version", "start", "seed", "notice", "segments", "playlists", "states", "transitions",
             "stingers", "layers", "parameters"});
  Show show;
  read_sounds(top, path, context, show);
  PlaylistReader(top, show).read_all();
  const auto targets = show.states;
  for (const auto& [name, target] : top.entries("states")) {
    show.states[name] = target.as(name_in(targets, "segment or playlist"));
  }
  for (const auto& [name, section] : top.entries("segments")) {
    if (const auto next = section.find("next")) {
      show.follows[name] = next->as(name_in(show.states, "segment, playlist or state"));
      if (const Segment& segment = *show.segments.at(name);
          segment.stems.empty() && segment.end() == kForever) {
        throw next->error("this segment never ends; give it an exit");
      }
    }
  }
  top.read("start", show.start, name_in(show.states, "state"));
  top.read("notice", show.rules.front().notice, parse_notice);
  if (const auto seed = top.find("seed")) {
    show.seed = static_cast<std::uint64_t>(seed->number(0, 1e15));
  }
  for (const Section& section : top.items("transitions")) {
    show.rules.push_back(read_rule(section, show));
  }
  for (const auto& [name, gain] : top.entries("layers")) {
    check_layer(gain, show, name);
    show.layers[name] = gain.as(
        [](auto& text) { return check_gain(words::parse_gain(text)), words::parse_gain(text); });
  }
  for (const auto& [name, section] : top.entries("parameters")) {
    show.parameters[name] = read_parameter_spec(section, show);
  }
  return show;
}

}  // namespace beatd
