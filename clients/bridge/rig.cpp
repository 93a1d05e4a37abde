#include "bridge/rig.hpp"

#include <fmt/core.h>

#include "beatd/words/text.hpp"
#include "beatd/words/topics.hpp"
#include "bridge/embedded.hpp"
#include "input/section.hpp"

namespace beatd::bridge {
namespace {

std::string as_it_is(const std::string& text) { return text; }

std::string checked_pattern(const std::string& text) {
  check_fields(text);
  return text;
}

Nanoseconds parse_pause(std::string_view text) {
  const double seconds = words::parse_seconds(text);
  return seconds >= 0 && seconds <= 60 ? nanoseconds(seconds)
                                       : throw Error("this must be from 0s to 60s");
}

bool flag_at(const Section& section, std::string_view key, bool otherwise) {
  const auto value = section.find(key);
  return value ? value->flag() : otherwise;
}

std::optional<int> whole_at(const Section& section, std::string_view key, int lowest, int highest) {
  const auto value = section.find(key);
  const double number = value ? value->number(lowest, highest) : 0;
  if (number != std::floor(number)) {
    throw value->error("a whole number belongs here");
  }
  return value ? std::optional(static_cast<int>(number)) : std::nullopt;
}

void read_output(const Section& section, std::vector<std::string> keys, OutputSettings& output) {
  keys.insert(keys.end(), {"offset", "player", "map"});
  section.allow(keys);
  section.read("offset", output.offset, parse_offset);
  section.read("player", output.player, [](const std::string& name) {
    return name.empty() || name.contains('/') ? throw Error("this is not the name of a player")
                                              : name;
  });
}

Route read_route(const Section& section, std::vector<std::string> keys) {
  keys.insert(keys.end(), {"topic", "hold"});
  section.allow(keys);
  Route route{section.need("topic").as([](const std::string& topic) {
    if (topic.starts_with("lead/")) {
      throw Error("for a lead, give the output a negative offset");
    }
    words::parse_selector(topic);
    return topic;
  })};
  section.read("hold", route.hold, parse_pause);
  return route;
}

std::array<double, 2> read_range(const Section& section) {
  const auto ends = section.items();
  if (ends.size() != 2 || ends[0].number(-1e9, 1e9) == ends[1].number(-1e9, 1e9)) {
    throw section.error("two different numbers belong here, as in [20, 500]");
  }
  return {ends[0].number(-1e9, 1e9), ends[1].number(-1e9, 1e9)};
}

OscArgument read_argument(const Section& section) {
  if (section.is_table()) {
    section.allow({"field", "from", "to", "whole"});
    ScaledField scaled{.field = section.need("field").as(
                           [](const std::string& name) { return field_of({}, name), name; }),
                       .whole = flag_at(section, "whole", false)};
    if (section.find("from") || section.find("to")) {
      scaled.from = read_range(section.need("from"));
      scaled.to = section.find("to") ? read_range(section.need("to")) : scaled.to;
    }
    return scaled;
  }
  if (section.type() == toml::node_type::string) {
    return Value{section.as(checked_pattern)};
  }
  if (section.type() != toml::node_type::integer &&
      section.type() != toml::node_type::floating_point) {
    throw section.error("an argument is a number, text or { field = ... }");
  }
  const double number = section.number(INT32_MIN, INT32_MAX);
  return section.type() == toml::node_type::integer ? Value{static_cast<std::int32_t>(number)}
                                                    : Value{static_cast<float>(number)};
}

std::vector<OscArgument> read_arguments(const Section& section, std::string_view key) {
  std::vector<OscArgument> arguments;
  std::ranges::transform(section.items(key), std::back_inserter(arguments), read_argument);
  return arguments;
}

void add_osc_routes(const Section& section, OscSettings& osc) {
  for (const Section& map : section.items("map")) {
    OscRoute route{read_route(map, {"address", "args", "release", "on_change"})};
    route.address = map.need("address").as([](const std::string& address) {
      const auto outside_ascii = [](char c) { return c <= ' ' || c > '~' || c == '#' || c == ','; };
      if (!address.starts_with('/') ||
          std::ranges::any_of(fill_address(address, {}), outside_ascii)) {
        throw Error(
            "an OSC address starts with /, and has only ASCII letters and signs, with no space, "
            "comma or #");
      }
      return address;
    });
    route.arguments = read_arguments(map, "args");
    route.release =
        map.find("release") ? std::optional(read_arguments(map, "release")) : std::nullopt;
    route.on_change = flag_at(map, "on_change", false);
    osc.routes.push_back(std::move(route));
  }
}

OscSettings read_osc(const Section& section) {
  OscSettings osc = section.find("map") ? OscSettings{} : osc_preset("default");
  section.read("preset", osc, osc_preset);
  read_output(section, {"to", "preset"}, osc);
  if (section.find("to") || osc.to.port == 0) {
    osc.to = section.need("to").as(
        [&](const std::string& to) { return parse_host_port(to, osc.to.port); });
  }
  add_osc_routes(section, osc);
  return osc;
}

Os2lSettings read_os2l(const Section& section) {
  Os2lSettings os2l;
  read_output(section, {"to", "gap"}, os2l);
  os2l.to = parse_host_port("", Os2lSettings::kPort);
  section.read("to", os2l.to,
               [](const std::string& to) { return parse_host_port(to, Os2lSettings::kPort); });
  section.read("gap", os2l.gap, parse_pause);
  if (section.find("map")) {
    os2l.routes.clear();
  }
  for (const Section& map : section.items("map")) {
    Os2lRoute& route = os2l.routes.emplace_back(Os2lRoute{read_route(map, {"name", "page"})});
    map.read("name", route.name, checked_pattern);
    map.read("page", route.page, as_it_is);
  }
  return os2l;
}

MidiSettings read_midi(const Section& section) {
  MidiSettings midi;
  read_output(section, {"port", "clock", "timecode", "timecode_start"}, midi);
  section.read("port", midi.port, as_it_is);
  section.read("timecode", midi.timecode, parse_timecode_rate);
  section.read("timecode_start", midi.timecode_start, [&](const std::string& text) {
    return midi.timecode ? midi.timecode->seconds_of(text)
                         : throw Error("this needs a timecode rate, as in timecode = 25");
  });
  midi.clock = flag_at(section, "clock", true);
  if (section.find("map")) {
    midi.routes.clear();
  }
  for (const Section& map : section.items("map")) {
    midi.routes.push_back({read_route(map, {"note", "velocity", "channel"}),
                           whole_at(map, "note", 0, 127), whole_at(map, "velocity", 1, 127),
                           whole_at(map, "channel", 1, 16)});
  }
  return midi;
}

WebSettings read_web(const Section& section) {
  section.allow({"listen", "offset", "token", "origins", "hosts"});
  WebSettings web;
  section.read("listen", web.listen,
               [](const std::string& text) { return parse_host_port(text, WebSettings::kPort); });
  section.read("offset", web.offset, parse_offset);
  section.read("token", web.token, as_it_is);
  std::ranges::transform(section.items("origins"), std::back_inserter(web.origins), &Section::text);
  std::ranges::transform(section.items("hosts"), std::back_inserter(web.hosts), &Section::text);
  return web;
}

}  // namespace

std::string HostPort::text() const {
  return fmt::format(fmt::runtime(host.contains(':') ? "[{}]:{}" : "{}:{}"), host, port);
}

HostPort parse_host_port(std::string_view text, int default_port) {
  text = words::trim(text);
  const auto colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  const bool only_port = words::to_number(text).has_value();
  std::string_view host = only_port ? "" : text.substr(0, colon);
  const auto port = only_port || colon != std::string_view::npos
                        ? words::to_number(text.substr(colon + 1))
                        : default_port;
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  host = bracketed ? host.substr(1, host.size() - 2) : host;
  if (!port || *port < 0 || *port > 65'535 || *port != std::floor(*port) ||
      (!only_port && colon == std::string_view::npos && *port == 0) ||
      host.find_first_of(bracketed ? "/ ;" : "/ ;:") != std::string_view::npos) {
    throw Error(fmt::format("'{}' is not a host and a port; write it as in 127.0.0.1:7000",
                            words::printable(text)));
  }
  return {host.empty() ? "127.0.0.1" : std::string(host), static_cast<int>(*port)};
}

Nanoseconds parse_offset(std::string_view text) {
  const double seconds = words::parse_seconds(text);
  return std::abs(seconds) <= 1.9 ? nanoseconds(seconds)
                                  : throw Error("an offset must be within 1.9s either way");
}

std::string Route::topic_for(const OutputSettings& output) const {
  constexpr std::string_view kPlayer = "{player}";
  const auto at = topic.find(kPlayer);
  return at == std::string::npos ? topic
                                 : std::string(topic).replace(at, kPlayer.size(), output.player);
}

OscSettings osc_preset(std::string_view name) {
  const std::filesystem::path file = words::lower(name) + ".toml";
  const auto text = embedded_file(file.string());
  if (!text) {
    throw Error(words::unknown_name(
        "preset", name, {"default", "grandma3", "qlcplus", "resolume", "touchdesigner"}));
  }
  const toml::table table = toml::parse(*text);
  const Section preset(table, file);
  OscSettings osc;
  osc.to = {"127.0.0.1", whole_at(preset, "port", 1, 65'535).value_or(0)};
  add_osc_routes(preset, osc);
  return osc;
}

Rig read_rig(const std::filesystem::path& file) {
  constexpr std::size_t kMostOutputs = 64;
  const toml::table table = read_toml(file);
  const Section top(table, file);
  top.allow({"version", "endpoint", "osc", "os2l", "midi", "web"});
  if (const auto version = top.find("version"); version && version->text() != "1") {
    throw version->error("this beatbridge reads rig files of version 1");
  }
  Rig rig;
  top.read("endpoint", rig.endpoint, as_it_is);
  std::ranges::transform(top.items("osc"), std::back_inserter(rig.osc), read_osc);
  std::ranges::transform(top.items("os2l"), std::back_inserter(rig.os2l), read_os2l);
  std::ranges::transform(top.items("midi"), std::back_inserter(rig.midi), read_midi);
  if (const auto web = top.find("web")) {
    rig.web = read_web(*web);
  }
  if (rig.osc.size() + rig.os2l.size() + rig.midi.size() > kMostOutputs) {
    throw file_error(file, "it is past the limit of 64 outputs");
  }
  return rig;
}

}  // namespace beatd::bridge
