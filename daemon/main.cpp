#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>

#include "beatd/error.hpp"
#include "beatd/wire/commands.hpp"
#include "beatd/words/text.hpp"
#include "cli/handover.hpp"
#include "cli/subcommands.hpp"

namespace beatd::cli {
namespace {

/// All that the command line said.
struct Arguments {
  std::vector<std::string> songs;
  /// The music options, in the words of the load command, which already knows how to read them.
  std::vector<std::string> load_words{"load"};
  std::string config_file;
  std::vector<std::pair<std::string, std::string>> settings;
  PlayOptions play;
  RenderOptions render;
  InspectOptions inspect;
  AnalyzeOptions analyze;

  [[nodiscard]] v1::Command load() const {
    v1::Command command = wire::parse_command(load_words);
    v1::Load& music = *command.mutable_load();
    for (const std::string& song : songs) {
      *(music.path().empty() ? music.mutable_path() : music.add_more_paths()) = song;
    }
    return command;
  }

  [[nodiscard]] DaemonConfig config() const {
    DaemonConfig config;
    if (!config_file.empty()) {
      config.read(config_file);
    }
    const auto given = [&](std::string_view key) {
      return std::ranges::count(settings, key, &decltype(settings)::value_type::first) > 0;
    };
    if (given("media")) {
      config.media.clear();
    }
    if (given("allow")) {
      config.allowed_keys.clear();
    }
    for (const auto& [key, value] : settings) {
      config.set(key, value);
    }
    config.check();
    return config;
  }
};

struct OptionHelp {
  std::string name;
  std::string value;  ///< Empty for a flag.
  std::string help;
};

CLI::Option& add_repeatable(CLI::App& app, const OptionHelp& option) {
  return *app.add_option(option.name, option.help)
              ->type_name(option.value)
              ->expected(1)
              ->multi_option_policy(option.help.ends_with("may be repeated")
                                        ? CLI::MultiOptionPolicy::TakeAll
                                        : CLI::MultiOptionPolicy::Throw);
}

void add_load_options(CLI::App& app, Arguments& arguments,
                      std::initializer_list<OptionHelp> options) {
  auto& words = arguments.load_words;
  for (const OptionHelp& option : options) {
    if (option.value.empty()) {
      app.add_flag_callback(
          option.name, [&words, option] { words.push_back(option.name); }, option.help);
    } else {
      add_repeatable(app, option).each([&words, option](const std::string& value) {
        words.insert(words.end(), {option.name, value});
      });
    }
  }
}

void add_settings(CLI::App& app, Arguments& arguments, std::initializer_list<OptionHelp> options) {
  for (const OptionHelp& option : options) {
    add_repeatable(app, option)
        .each([&arguments, key = option.name.substr(2)](const std::string& value) {
          arguments.settings.emplace_back(key, value);
        });
  }
}

void add_seconds(CLI::App& app, const OptionHelp& option, std::optional<double>& seconds) {
  const auto read = [&seconds, option](const std::string& text) {
    const auto plain = words::to_number(text);
    seconds = words::parse_seconds(plain ? text + "s" : text);
    if (*seconds <= 0) {
      throw Error(option.name + " must be more than 0");
    }
  };
  app.add_option_function<std::string>(option.name, read, option.help)->type_name(option.value);
}

void add_score_options(CLI::App& app, Arguments& arguments) {
  add_load_options(
      app, arguments,
      {{"--bpm", "N", "Quarter notes a minute, or another note as in 4d=60"},
       {"--meter", "M", "4/4 by default; also 6/8, 7/8, 3+2+2/8"},
       {"--first-downbeat", "TIME", "Where bar 1 starts; may be negative"},
       {"--map", "FILE", "Markers, MIDI, a project, a chart or subtitles; may be repeated"},
       {"--fps", "RATE", "The frame rate of timecode in a map, as in 25 or 29.97"},
       {"--time-unit", "UNIT", "What a map's plain numbers count: s, ms, samples, ..."},
       {"--time-column", "HEADING", "The column of a table that holds the times"},
       {"--map-rate", "HZ", "The rate of a map's times in samples, if not the song's"},
       {"--map-start", "TIME", "The time or timecode in a map at which the song begins"},
       {"--encoding", "NAME", "Of a map that is not Unicode, as in windows-1252"},
       {"--notes", "TRACK", "Make cues of the notes of a MIDI track, or of 'all' in a chart"},
       {"--difficulty", "NAME", "The difficulty of a chart, for its notes and its timing"},
       {"--ignore-tags", "", "Leave out the cues, loop and tempo in the audio file"}});
}

void add_show_options(CLI::App& app, Arguments& arguments) {
  add_score_options(app, arguments);
  add_load_options(app, arguments,
                   {{"--loop", "", "Loop the song without a gap"},
                    {"--loop-from", "TIME", "Loop from here, as in 8s or 'bar 5'"},
                    {"--loop-to", "TIME", "Loop up to here"},
                    {"--shuffle", "", "Play the songs in random order"},
                    {"--wait", "TIME", "Silence between songs"},
                    {"--no-analysis", "", "Do not look for the beats of a song with no tempo"}});
}

void add_music_options(CLI::App& app, Arguments& arguments) {
  app.add_option("songs", arguments.songs,
                 "Songs, charts, folders, M3Us or one show; with none, --bpm is a silent clock");
  add_show_options(app, arguments);
  app.add_flag("--paused", arguments.play.paused, "Wait for a resume command");
  app.add_flag("--click", arguments.play.click, "Mix in a metronome");
}

void add_output_options(CLI::App& app, Arguments& arguments) {
  add_settings(app, arguments,
               {{"--rate", "HZ", "The output's sample rate"},
                {"--block", "FRAMES", "Frames to mix at a time"},
                {"--declick", "TIME", "The fade at a pause, seek or stop; 5ms by default"}});
}

void add_daemon_options(CLI::App& app, Arguments& arguments) {
  app.add_option("--config", arguments.config_file, "A TOML file of these settings")
      ->type_name("FILE");
  add_settings(app, arguments,
               {{"--device", "NAME", "An output from `beatd devices`, or null for none"},
                {"--when-lost", "WHAT", "If the device goes: wait, or continue on the default one"},
                {"--latency", "TIME", "Extra output latency, as for Bluetooth; may be negative"},
                {"--events", "ENDPOINT", "Where events are published; tcp://127.0.0.1:17440"},
                {"--control", "ENDPOINT", "Where requests are answered; tcp://127.0.0.1:17441"},
                {"--media", "FOLDER", "Where commands may load files from; may be repeated"},
                {"--allow", "KEY", "A public key that may command from afar; may be repeated"},
                {"--key", "FILE", "The daemon's own key, if not that of `beatctl keygen`"},
                {"--keyed-events", "ENDPOINT", "Events for allowed keys; tcp://0.0.0.0:17444"},
                {"--keyed-control", "ENDPOINT", "Requests of allowed keys; tcp://0.0.0.0:17443"},
                {"--resume-file", "FILE", "Like --resume, with a file of your choice"}});
  app.add_flag_callback(
      "--resume", [&arguments] { arguments.settings.emplace_back("resume", "true"); },
      "Keep saving the place in the show, and go on from it at the next start");
  add_output_options(app, arguments);
}

void add_analyze_options(CLI::App& app, AnalyzeOptions& options) {
  app.add_option("songs", options.songs, "Songs, or folders of them")->required();
  app.add_option("--bpm", options.bpm, "The tempo, if it is known, or a range as in 140-180")
      ->type_name("N|LOW-HIGH");
  app.add_option("--meter", options.meter, "The meter, if it is known")->type_name("M");
  app.add_flag("--json", options.json, "Print a line of JSON for each song");
  app.add_flag("--save", options.save, "Save each grid as a new .csv beside its song");
  v1::MapOptions& maps = options.maps;
  app.add_flag_callback(
      "--ignore-tags", [&] { maps.set_ignore_tags(true); }, "Take no hint from a BPM tag");
  for (const auto& [name, value] : {std::pair{"--fps", maps.mutable_fps()},
                                    {"--time-unit", maps.mutable_time_unit()},
                                    {"--time-column", maps.mutable_time_column()},
                                    {"--map-rate", maps.mutable_rate()},
                                    {"--map-start", maps.mutable_start()},
                                    {"--encoding", maps.mutable_encoding()}}) {
    app.add_option(name, *value, "For cue sheets and charts, as in play");
  }
}

int run(std::vector<std::string> words, const Launch& launch) {
  CLI::App app("Plays music, and publishes its beats, bars and cues with the time they are heard.",
               "beatd");
  app.set_version_flag("--version", "beatd " BEATD_VERSION);
  app.require_subcommand(0, 1);
  Arguments arguments;

  auto& play = *app.add_subcommand("play", "Play a song and publish its events");
  add_music_options(play, arguments);
  play.add_flag("--exit-at-end", arguments.play.exit_at_end, "Exit when the music is over");
  add_daemon_options(play, arguments);

  auto& serve = *app.add_subcommand("serve", "Run idle until a client says what to play");
  add_daemon_options(serve, arguments);
  serve.add_flag("--paused", arguments.play.paused, "With --resume, wait for a resume command");

  auto& offline = *app.add_subcommand("render", "Play with no device, as fast as possible");
  add_music_options(offline, arguments);
  add_output_options(offline, arguments);
  add_seconds(offline, {"--seconds", "N", "How much output; by default, the whole song"},
              arguments.render.seconds);
  offline.add_option("--script", arguments.render.script, "A file of lines like '2.5 speed 1.5'");
  offline.add_option("--out", arguments.render.out, "A WAV file to write");
  offline.add_option("--watch", arguments.render.topics, "A topic to print; may be repeated")
      ->allow_extra_args(false);

  auto& examine = *app.add_subcommand("inspect", "Show what is understood of songs and maps");
  examine.add_option("files", arguments.inspect.files,
                     "Songs, each followed by its maps; folders, M3Us or shows");
  add_show_options(examine, arguments);
  examine.add_flag("--json", arguments.inspect.json, "Print a line of JSON for each song");
  add_seconds(examine, {"--until", "SECONDS", "List beats up to here"}, arguments.inspect.until);

  examine.add_option("--write-show", arguments.inspect.show, "Save it as a new show file")
      ->type_name("FILE");
  examine.add_option("--write-labels", arguments.inspect.labels, "Save it as Audacity labels")
      ->type_name("FILE");

  auto& listen = *app.add_subcommand("analyze", "Find the beats of songs");
  add_analyze_options(listen, arguments.analyze);

  auto& devices = *app.add_subcommand("devices", "List the audio outputs");
  auto& probe = *app.add_subcommand("probe")->group("");
  add_daemon_options(probe, arguments);
  const CLI::Option& exact = *probe.add_flag("--exact");

  try {
    std::ranges::reverse(words);  // As CLI11 wants them.
    app.parse(words);
  } catch (const CLI::Success& success) {
    return app.exit(success);
  }
  if (play || offline) {
    arguments.play.load = arguments.load();
    // A game starts its music itself, once it has subscribed.
    arguments.play.load->mutable_load()->set_paused(arguments.play.paused ||
                                                    launch.parent != nullptr);
  }
  if (play || serve) {
    run_daemon(launch.handover ? DaemonConfig::taken_over(*launch.handover) : arguments.config(),
               arguments.play, launch);
  } else if (probe) {
    DeviceRequest request = arguments.config().device;
    request.exact = exact.count() > 0;
    probe_device(request);
  } else if (offline) {
    render(arguments.config(), arguments.play, arguments.render);
  } else if (examine) {
    inspect(arguments.load().load(), arguments.inspect);
  } else if (listen) {
    analyze(arguments.analyze);
  } else if (devices) {
    list_devices();
  } else {
    fmt::print(stderr, "{}", app.help());
    return EXIT_FAILURE;
  }
  if (std::fflush(stdout) != 0) {
    throw Error("cannot write the output");
  }
  return EXIT_SUCCESS;
}

/// The value of an option that only beatd itself or its library gives, and gives first.
std::optional<std::string> take_first(std::vector<std::string>& words, std::string_view option) {
  if (words.size() < 2 || words[0] != option) {
    return std::nullopt;
  }
  std::string value = words[1];
  words.erase(words.begin(), words.begin() + 2);
  return value;
}

}  // namespace
}  // namespace beatd::cli

int main(int argc, char** argv) {
  std::optional<beatd::ParentLink> parent;
  try {
    spdlog::set_default_logger(spdlog::stderr_color_mt("beatd"));
    spdlog::set_pattern("beatd: %^%l%$: %v");
    std::vector<std::string> words(argv + 1, argv + argc);
    const auto handover = beatd::cli::take_first(words, beatd::cli::kHandoverOption);
    beatd::cli::Launch launch{words};
    // Client::launch() puts this first, so that it hears even of a mistake in the other options.
    if (const auto endpoint = beatd::cli::take_first(words, "--parent")) {
      launch.parent = &parent.emplace(*endpoint);
    }
    if (handover) {
      launch.handover = beatd::cli::take_handover(*handover);
    }
    return beatd::cli::run(std::move(words), launch);
  } catch (const std::exception& error) {
    spdlog::error(error.what());
    if (parent) {
      parent->tell_failure(error.what());
    }
    return EXIT_FAILURE;
  }
}
