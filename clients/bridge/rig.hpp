#pragma once

#include <filesystem>

#include "bridge/fields.hpp"
#include "bridge/timecode.hpp"

/// What a rig file or the command line asks of the bridge. The readers throw Error.
namespace beatd::bridge {

struct HostPort {
  std::string host;
  int port = 0;

  [[nodiscard]] std::string text() const;
};

/// `HOST:PORT`, `[IPv6]:PORT`, or either part alone; the host is this machine by default.
HostPort parse_host_port(std::string_view text, int default_port);
Nanoseconds parse_offset(std::string_view text);

struct OutputSettings {
  Nanoseconds offset{};  ///< How much later than the sound it is sent; negative for earlier.
  std::string player = "main";
};

struct Route {
  std::string topic;  ///< In it, {player} is the output's.
  Nanoseconds hold = std::chrono::milliseconds{50};

  [[nodiscard]] std::string topic_for(const OutputSettings& output) const;
};

/// A field, moved from one range to another.
struct ScaledField {
  std::string field;
  std::optional<std::array<double, 2>> from{};
  std::array<double, 2> to{0, 1};
  bool whole = false;
};

using OscArgument = std::variant<Value, ScaledField>;

struct OscRoute : Route {
  std::string address{};
  std::vector<OscArgument> arguments{};
  std::optional<std::vector<OscArgument>> release{};
  bool on_change = false;  ///< A message that says nothing new is sent only every few seconds.
};

struct OscSettings : OutputSettings {
  HostPort to{};
  std::vector<OscRoute> routes{};
};

struct Os2lRoute : Route {
  std::string name = "{name}";
  std::string page{};
};

struct Os2lSettings : OutputSettings {
  static constexpr int kPort = 9996;

  HostPort to{};
  Nanoseconds gap = std::chrono::milliseconds{10};
  std::vector<Os2lRoute> routes{{{"cue/{player}/"}}};
};

struct MidiRoute : Route {
  /// What is not given here comes from the cue's payload.
  std::optional<int> note{};
  std::optional<int> velocity{};
  std::optional<int> channel{};
};

struct MidiSettings : OutputSettings {
  std::string port{};  ///< Part of a name; `jack` or `jack:NAME`; empty for a new port.
  bool clock = true;
  std::optional<TimecodeRate> timecode{};
  double timecode_start = 0;  ///< Seconds.
  std::vector<MidiRoute> routes{{{"cue/{player}/"}}};
};

struct WebSettings {
  static constexpr int kPort = 17442;

  HostPort listen{"127.0.0.1", kPort};
  Nanoseconds offset{};
  std::string token{};
  std::vector<std::string> origins{};
  std::vector<std::string> hosts{};
};

struct Rig {
  std::string endpoint{};
  std::vector<OscSettings> osc{};
  std::vector<Os2lSettings> os2l{};
  std::vector<MidiSettings> midi{};
  std::optional<WebSettings> web{};
};

Rig read_rig(const std::filesystem::path& file);

/// The routes and usual port of a preset.
OscSettings osc_preset(std::string_view name);

}  // namespace beatd::bridge
