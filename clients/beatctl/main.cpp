#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "actions.hpp"
#include "beatd/wire/commands.hpp"
#include "beatd/wire/sockets.hpp"
#include "beatd/words/text.hpp"

namespace beatd::ctl {
namespace {

constexpr const char* kTimingHelp =
    "Commands for a player also take:\n"
    "  --player NAME   a player other than main\n"
    "  --at BOUNDARY   wait for beat, bar, 2bars, 16n, 8t, cue, cue/NAME, exit or now\n"
    "  --on PLAYER     on that player's grid\n"
    "  --after TIME    no sooner than this long from now\n"
    "  --at-ns NS      no sooner than this time on the daemon's clock";

void add_offset(CLI::App& app, const std::string& name, Nanoseconds& offset,
                const std::string& help) {
  const auto read = [&offset](const std::string& text) {
    offset = nanoseconds(words::parse_seconds(text));
  };
  app.add_option_function<std::string>(name, read, help)->type_name("TIME");
}

void add_shared_options(CLI::App& app, Options& options) {
  app.add_option("--endpoint", options.endpoint,
                 "The daemon's control endpoint; $BEATD_ENDPOINT or tcp://127.0.0.1:17441");
  app.add_flag_callback("--json", [&options] { options.json = true; }, "Print JSON lines");
}

int run(int argc, char** argv) {
  CLI::App app("Watches, queries and commands a running beatd.", "beatctl");
  app.set_version_flag("--version", "beatctl " BEATD_VERSION);
  app.require_subcommand(0, 1);
  app.footer(kTimingHelp);
  Options options;
  add_shared_options(app, options);
  std::function<void(const Options&)> action;
  const auto add = [&](const std::string& name, const std::string& help,
                       const auto& chosen) -> CLI::App& {
    CLI::App& command = *app.add_subcommand(name, help);
    add_shared_options(command, options);
    command.footer(std::string{})->callback([&action, chosen] { action = chosen; });
    return command;
  };

  auto& watcher = add("watch", "Print events as they are heard", watch);
  watcher.add_option("topics", options.topics, "Such as beat/ or lead/350ms/cue/; all by default");
  watcher.add_option("--count", options.count, "Exit after this many");
  auto& viewer = add("monitor", "Show the beat, coming cues and the clock, live", monitor);
  for (CLI::App* each :
       {&viewer, &add("list", "List states, segments, stingers and cues", print_catalogue),
        &add("position", "Print the position", print_position)}) {
    each->add_option("--player", options.player, "A player other than main");
  }
  add("pending", "List the commands that wait to land", print_pending)
      .add_option("--player", options.only_player, "Only those of this player");
  add("status", "Print the state of the daemon and its device", print_status);
  for (CLI::App* each : {&add("tap", "Tap along, and see how close each tap was", tap),
                         &add("calibrate", "Turn taps into an input offset", calibrate_taps)}) {
    each->add_option("topic", options.topics, "The targets; beat/main/ by default")->expected(0, 1);
    each->add_option("--count", options.count, "Stop after this many taps");
    add_offset(*each, "--input-offset", options.offsets.input, "How late presses are stamped");
  }

  add("keygen", "Make this user's key, if there is none, and print its public half", make_key)
      .add_option("file", options.key_file, "Another file than $BEATD_KEY or ~/.config/beatd/key");
  auto& relayer = add("relay", "Pass a daemon's events on to more machines", relay);
  relayer.add_option("--events", options.relay_to, "Where to publish, as in tcp://0.0.0.0:17440")
      ->required();
  relayer.add_option("--from", options.relay_from,
                     "An events endpoint, or another relay; by default, the daemon is asked");

  for (const wire::CommandHelp& help : wire::command_help()) {
    const std::string name(help.name);
    const auto send = [&app, name](const Options& given) {
      std::vector<std::string> words = app.get_subcommand(name)->remaining();
      words.insert(words.begin(), name);
      send_command(given, words);
    };
    add(name, std::string(help.summary), send)
        .allow_extras()
        ->footer(fmt::format("Arguments: {} {}\n\n{}", name, help.arguments, kTimingHelp));
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& success) {
    return app.exit(success);
  } catch (const CLI::ExtrasError& error) {
    throw Error(fmt::format("{}; see beatctl --help", words::printable(error.what())));
  }
  if (!action) {
    fmt::print(stderr, "{}", app.help());
    return EXIT_FAILURE;
  }
  options.endpoint = wire::control_endpoint(options.endpoint);
  action(options);
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace beatd::ctl

int main(int argc, char** argv) {
  try {
    return beatd::ctl::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "beatctl: error: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
