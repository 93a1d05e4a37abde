#include "import/show_file.hpp"

#include <fmt/core.h>

#include "beatd/words/topics.hpp"
#include "conductor/order.hpp"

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

Playlist read_playlist(const std::string& name, const Section& section, const Show& show) {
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
  for (const Section& item : section.need("items").items()) {
    const Section segment = item.is_table() ? item.need("segment") : item;
    auto& added =
        playlist.items.emplace_back(Playlist::Item{segment.as(name_in(show.segments, "segment"))});
    if (item.is_table()) {
      item.allow({"segment", "times", "weight"});
      const double times = item.find("times") ? item.need("times").number(1, 1e6) : 1;
      if (times != std::floor(times)) {
        throw item.error("times must be a whole number");
      }
      added.times = static_cast<int>(times);
      added.weight = item.find("weight") ? item.need("weight").number(1e-6, 1e6) : 1;
    }
  }
  if (playlist.items.empty() || show.segments.contains(name)) {
    throw section.error("a playlist needs items, and a name that no segment has");
  }
  return playlist;
}

/// A rule that names a cue must find it in the segment that it names or, for a playlist or a
/// wildcard, in some segment.
void check_cue(const Section& where, const Show& show, const std::string& side,
               const Selector& cue) {
  const auto state = show.states.find(side);
  const bool one = state != show.states.end() && show.segments.contains(state->second);
  std::vector<std::string> names;
  for (const auto& [name, segment] : show.segments) {
    for (const Cue& each : !one || name == state->second ? std::span(segment->score->cues.all())
                                                         : std::span<const Cue>{}) {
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

Stinger read_stinger(const std::string& name, const Section& section, Decoding decoding,
                     Show& show) {
  Stinger stinger{std::make_shared<const Segment>(
      read_sound(name, section, {"sync", "cooldown", "at"}, decoding, show))};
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

void read_sounds(const Section& top, const std::filesystem::path& path, Decoding decoding,
                 Show& show) {
  const auto note_layers = [&](const Segment& segment) {
    for (const Stem& stem : segment.stems) {
      show.layers[stem.name] = 1;
    }
    show.layers.erase("");
  };
  std::size_t first_line = SIZE_MAX;
  for (const auto& [name, section] : top.entries("segments")) {
    note_layers(*(show.segments[name] = std::make_shared<const Segment>(
                      read_segment(name, section, decoding, show))));
    show.states[name] = name;
    if (section.line() < first_line) {
      first_line = section.line();
      show.start = name;
    }
  }
  if (show.segments.empty()) {
    throw file_error(path, "a show needs at least one [segments.NAME]");
  }
  for (const auto& [name, section] : top.entries("stingers")) {
    note_layers(*(show.stingers[name] = read_stinger(name, section, decoding, show)).segment);
  }
}

}  // namespace

Show read_show(const std::filesystem::path& path, Decoding decoding) {
  const toml::table table = read_toml(path);
  const Section top(table, path);
  if (const auto version = top.find("version"); version && version->text() != "1") {
    throw version->error("this beatd reads shows of version 1");
  }
  top.allow({"version", "start", "seed", "notice", "segments", "playlists", "states", "transitions",
             "stingers", "layers", "parameters"});
  Show show{.path = std::filesystem::absolute(path), .start = {}};
  read_sounds(top, path, decoding, show);
  for (const auto& [name, section] : top.entries("playlists")) {
    show.playlists[name] = std::make_shared<const Playlist>(read_playlist(name, section, show));
    show.states[name] = name;
  }
  const auto targets = show.states;
  for (const auto& [name, target] : top.entries("states")) {
    show.states[name] = target.as(name_in(targets, "segment or playlist"));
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
