#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <list>

#include "beatd/platform.hpp"
#include "beatd/wire/sockets.hpp"
#include "beatd/words/text.hpp"
#include "bridge/midi.hpp"
#include "bridge/os2l.hpp"
#include "bridge/osc.hpp"
#include "bridge/runner.hpp"
#include "bridge/web_server.hpp"

namespace beatd::bridge {
namespace {

/// All that the command line said.
struct Flags {
  std::string rig_file;
  std::string endpoint;
  std::vector<std::string> osc;
  std::string preset;
  std::vector<std::string> features;
  std::optional<std::string> os2l;
  std::optional<std::string> midi;
  std::optional<std::string> web;
  std::string timecode;
  std::string offset = "0";
  std::string player = "main";
  WebSettings access;
  bool list_midi = false;
};

void add_flags(CLI::App& app, Flags& flags) {
  const auto optional = [&](const char* name, std::optional<std::string>& value, const char* type,
                            const char* help) {
    app.add_option_function<std::string>(
           name, [&value](const std::string& text) { value = text; }, help)
        ->type_name(type)
        ->expected(0, 1);
  };
  app.add_option("rig", flags.rig_file, "A TOML file of outputs, to which the flags add");
  app.add_option("--osc", flags.osc, "Send OSC there; may be repeated")
      ->type_name("HOST:PORT")
      ->allow_extra_args(false);
  app.add_option("--preset", flags.preset,
                 "For --osc: resolume, qlcplus, touchdesigner or grandma3");
  app.add_option("--feature", flags.features,
                 "For --osc: also send this, as in loudness; may be repeated")
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->needs("--osc");
  optional("--os2l", flags.os2l, "[HOST:PORT]", "Send OS2L; by default to QLC+ on this machine");
  optional("--midi", flags.midi, "[PORT]", "Send MIDI clock and notes; by default from a new port");
  app.add_option("--mtc", flags.timecode, "For --midi: also timecode, at 24, 25, 29.97 or 30")
      ->type_name("FPS")
      ->needs("--midi");
  app.add_flag("--list-midi", flags.list_midi, "List the MIDI ports");
  optional("--web", flags.web, "[HOST:PORT]",
           "Serve the monitor and WebSocket; 127.0.0.1:17442 by default");
  app.add_option("--origin", flags.access.origins, "Let pages from there connect; may be repeated")
      ->type_name("URL")
      ->allow_extra_args(false);
  app.add_option("--host", flags.access.hosts,
                 "A name by which this machine is reached; may be repeated")
      ->type_name("NAME")
      ->allow_extra_args(false);
  app.add_option("--token", flags.access.token,
                 "For commands from other machines; random by default")
      ->envname("BEATBRIDGE_TOKEN");
  app.add_option("--offset", flags.offset,
                 "Send these outputs this much later; negative for earlier")
      ->type_name("TIME");
  app.add_option("--player", flags.player, "A player other than main");
  app.add_option("--endpoint", flags.endpoint,
                 "The daemon's control endpoint; $BEATD_ENDPOINT or tcp://127.0.0.1:17441");
}

Rig rig_of(const Flags& flags) {
  Rig rig = flags.rig_file.empty() ? Rig{} : read_rig(flags.rig_file);
  rig.endpoint = wire::control_endpoint(flags.endpoint.empty() ? rig.endpoint : flags.endpoint);
  const OutputSettings common{parse_offset(flags.offset), flags.player};
  if ((flags.offset != "0" || flags.player != "main") && flags.osc.empty() &&
      flags.preset.empty() && !flags.os2l && !flags.midi && !flags.web) {
    throw Error(
        "--offset and --player are for outputs given as flags; in a rig file, each output has its "
        "own");
  }
  for (const std::string& to :
       flags.osc.empty() && !flags.preset.empty() ? std::vector<std::string>{""} : flags.osc) {
    const OscSettings preset = osc_preset(flags.preset.empty() ? "default" : flags.preset);
    rig.osc.push_back({common, parse_host_port(to, preset.to.port), preset.routes});
    for (const std::string& name : flags.features) {
      rig.osc.back().routes.push_back(
          {{"feature/{player}/" + name}, "/beatd/feature/{name}", {Value{"{values}"}}});
    }
  }
  if (flags.os2l) {
    rig.os2l.push_back({common, parse_host_port(*flags.os2l, Os2lSettings::kPort)});
  }
  if (flags.midi) {
    rig.midi.push_back({common, *flags.midi, true,
                        flags.timecode.empty()
                            ? std::nullopt
                            : std::optional(parse_timecode_rate(flags.timecode))});
  }
  if (flags.web) {
    rig.web = rig.web.value_or(WebSettings{.offset = common.offset});
    rig.web->listen =
        flags.web->empty() ? rig.web->listen : parse_host_port(*flags.web, WebSettings::kPort);
  }
  if (auto& web = rig.web) {
    web->token = flags.access.token.empty() ? web->token : flags.access.token;
    std::ranges::copy(flags.access.origins, std::back_inserter(web->origins));
    std::ranges::copy(flags.access.hosts, std::back_inserter(web->hosts));
  } else if (rig.osc.empty() && rig.os2l.empty() && rig.midi.empty()) {
    throw Error("there is no output; try --web or --osc 127.0.0.1:7000, or see --help");
  }
  return rig;
}

void start_outputs(const Rig& rig, std::list<Runner>& runners) {
  // About what it takes to send a packet and wake its receiver.
  constexpr std::chrono::microseconds kOscTransit{80};
  for (const OscSettings& osc : rig.osc) {
    runners.emplace_back(rig.endpoint, osc.offset - kOscTransit, [&](Cueing& cueing) {
      return osc_output(osc, cueing, osc_socket(osc.to));
    });
    spdlog::info("OSC to {}", osc.to.text());
  }
  for (const Os2lSettings& os2l : rig.os2l) {
    runners.emplace_back(rig.endpoint, os2l.offset, [&](Cueing& cueing) {
      return os2l_output(os2l, cueing, os2l_socket(os2l.to));
    });
    spdlog::info("OS2L to {}", os2l.to.text());
  }
  for (const MidiSettings& midi : rig.midi) {
    const std::shared_ptr<MidiPort> port = open_midi_port(midi.port);
    runners.emplace_back(rig.endpoint, midi.offset - port->delay(),
                         [&](Cueing& cueing) { return midi_output(midi, cueing, port); });
    spdlog::info("MIDI from the port beatbridge:out");
  }
}

void run_rig(const Rig& rig) {
  platform::catch_stop_signals();
  // SIGHUP ends the bridge in good order if its terminal has closed, and is otherwise ignored.
  platform::take_reload_signal();
  const bool on_terminal = platform::is_terminal(platform::standard_error());
  std::list<Runner> runners;
  start_outputs(rig, runners);
  std::optional<WebServer> web;
  if (rig.web) {
    spdlog::info("the monitor is at {}", web.emplace(*rig.web, rig.endpoint).address());
  }
  const Client client({.endpoint = rig.endpoint});
  for (std::optional<bool> connected;
       !platform::stop_requested() &&
       on_terminal == platform::is_terminal(platform::standard_error());) {
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
    if (const bool now = client.health().connection != Connection::none;
        std::exchange(connected, now) != now) {
      spdlog::info(
          "{} {}",
          now ? "following the daemon at" : "waiting for a daemon, or for its audio device, at",
          rig.endpoint);
    }
  }
}

int run(int argc, char** argv) {
  CLI::App app("Passes beatd's beats and cues on to lighting, VFX and the web.", "beatbridge");
  app.set_version_flag("--version", "beatbridge " BEATD_VERSION);
  Flags flags;
  add_flags(app, flags);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& success) {
    return app.exit(success);
  }
  if (!flags.list_midi) {
    run_rig(rig_of(flags));
    return EXIT_SUCCESS;
  }
  const auto names = midi_port_names();
  for (const std::string& name : names) {
    fmt::print("{}\n", words::printable(name));
  }
  spdlog::info("{} MIDI ports", names.size());
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace beatd::bridge

int main(int argc, char** argv) {
  try {
    spdlog::set_default_logger(spdlog::stderr_color_mt("beatbridge"));
    spdlog::set_pattern("beatbridge: %^%l%$: %v");
    return beatd::bridge::run(argc, argv);
  } catch (const std::exception& error) {
    spdlog::error(error.what());
    return EXIT_FAILURE;
  }
}
