#include "beatd/wire/commands.hpp"

#include <fmt/format.h>

#include <array>

#include "beatd/error.hpp"
#include "beatd/wire/convert.hpp"
#include "beatd/words/text.hpp"
#include "words.hpp"

namespace beatd::wire {
namespace {

std::int64_t duration_ns(std::string_view text) {
  return nanoseconds(words::parse_seconds(text)).count();
}

void read_loop(Words& words, v1::Command& command) {
  auto& loop = *command.mutable_loop();
  auto parts = words.rest();
  if (parts.empty() || (parts.size() == 1 && (parts[0] == "on" || parts[0] == "off"))) {
    loop.set_off(!parts.empty() && parts[0] == "off");
    return;
  }
  if (parts.size() == 2 && parts[0] != "bar" && parts[0] != "cue") {
    parts.insert(parts.begin() + 1, "to");
  }
  const auto to = std::ranges::find(parts, "to");
  if (to == parts.end()) {
    throw Error("loop takes on, off, or a region as in 'loop bar 5 to bar 9'");
  }
  const auto place = [](auto first, auto last) {
    return to_proto(words::parse_place(fmt::format("{}", fmt::join(first, last, " "))));
  };
  *loop.mutable_start() = place(parts.begin(), to);
  *loop.mutable_end() = place(to + 1, parts.end());
}

void read_speed(Words& words, v1::Command& command) {
  command.mutable_speed()->set_over_ns(duration_ns(words.option("--over").value_or("0s")));
  const std::string text = words.text("a speed, such as 1.5");
  const auto speed = words::to_number(text.substr(0, text.size() - (text.ends_with('x') ? 1 : 0)));
  if (!speed) {
    throw Error(fmt::format("'{}' is not a speed; write it as in 1.5", words::printable(text)));
  }
  command.mutable_speed()->set_value(*speed);
}

void read_gain(Words& words, v1::Command& command) {
  command.mutable_gain()->set_over_ns(duration_ns(words.option("--over").value_or("0s")));
  command.mutable_gain()->set_value(words::parse_gain(words.text("a gain, such as 0.5 or -6dB")));
}

void read_map_options(Words& words, v1::MapOptions& options) {
  options.set_fps(words.option("--fps").value_or(""));
  options.set_time_unit(words.option("--time-unit").value_or(""));
  options.set_rate(words.option("--map-rate").value_or(""));
  options.set_start(words.option("--map-start").value_or(""));
  options.set_encoding(words.option("--encoding").value_or(""));
  options.set_time_column(words.option("--time-column").value_or(""));
  options.set_difficulty(words.option("--difficulty").value_or(""));
  while (const auto track = words.option("--notes")) {
    options.add_notes(*track);
  }
  options.set_ignore_tags(words.flag("--ignore-tags"));
  options.set_no_analysis(words.flag("--no-analysis"));
}

void read_load(Words& words, v1::Command& command) {
  auto& load = *command.mutable_load();
  if (const auto bpm = words.option("--bpm")) {
    load.set_bpm(words::parse_bpm(*bpm));
  }
  load.set_meter(words.option("--meter").value_or(""));
  if (const auto time = words.option("--first-downbeat")) {
    load.set_first_downbeat_seconds(words::parse_seconds(*time));
  }
  while (const auto map = words.option("--map")) {
    load.add_maps(*map);
  }
  read_map_options(words, *load.mutable_map_options());
  if (words.flag("--loop")) {
    load.mutable_loop();
  }
  if (const auto start = words.option("--loop-from")) {
    *load.mutable_loop()->mutable_start() = to_proto(words::parse_place(*start));
  }
  if (const auto end = words.option("--loop-to")) {
    *load.mutable_loop()->mutable_end() = to_proto(words::parse_place(*end));
  }
  load.set_paused(words.flag("--paused"));
  load.set_shuffle(words.flag("--shuffle"));
  load.set_wait_seconds(words::parse_seconds(words.option("--wait").value_or("0s")));
  for (const std::string& path : words.rest()) {
    *(load.path().empty() ? load.mutable_path() : load.add_more_paths()) = path;
  }
}

void read_state(Words& words, v1::Command& command) {
  auto& state = *command.mutable_state();
  state.set_enter(words.option("--enter").value_or(""));
  state.set_fade(words.option("--fade").value_or(""));
  state.set_notice(words.option("--notice").value_or(""));
  state.set_name(words.text("the name of a state"));
}

/// Returns the word for the value.
std::string read_level(Words& words, v1::Level& level) {
  if (const auto over = words.option("--over")) {
    level.set_over_ns(duration_ns(*over));
  }
  const auto parts = words.rest();
  if (parts.size() != 2) {
    throw Error("this command needs a name and a value");
  }
  level.set_name(parts[0]);
  return parts[1];
}

void read_parameter(Words& words, v1::Command& command) {
  const auto value = words::to_number(read_level(words, *command.mutable_parameter()));
  if (!value) {
    throw Error("a parameter's value is a number, such as 0.7");
  }
  command.mutable_parameter()->set_value(*value);
}

void read_new_cue(Words& words, v1::Command& command) {
  auto& cue = *command.mutable_add_cue();
  cue.set_segment(words.option("--segment").value_or(""));
  cue.set_duration_seconds(words::parse_seconds(words.option("--duration").value_or("0s")));
  std::string place;
  for (const std::string& word : words.rest()) {
    if (const auto equals = word.find('='); cue.name().empty()) {
      cue.set_name(word);
    } else if (equals != std::string::npos) {
      (*cue.mutable_payload())[word.substr(0, equals)] = word.substr(equals + 1);
    } else {
      place += word + ' ';
    }
  }
  *cue.mutable_at() = to_proto(words::parse_place(place));
}

void read_batch(Words& words, v1::Command& command) {
  command.mutable_batch();
  for (const std::string& line : words.rest()) {
    *command.mutable_batch()->add_commands() = parse_command(words::split_words(line));
  }
}

void read_cancel(Words& words, v1::Command& command) {
  const auto id = words::to_number(words.text("the id of a command"));
  if (!id || *id < 1 || *id > 1e15 || *id != std::floor(*id)) {
    throw Error("cancel takes the number that the command's reply gave");
  }
  command.set_cancel(static_cast<std::uint64_t>(*id));
}

void read_click(Words& words, v1::Command& command) {
  const std::string setting = words.text("on or off");
  if (setting != "on" && setting != "off") {
    throw Error("click takes on or off");
  }
  command.set_click(setting == "on");
}

struct Verb {
  CommandHelp help;
  void (*read)(Words&, v1::Command&);
};

constexpr std::array kVerbs{
    Verb{{"play", "", "Play from the start if stopped; otherwise resume"},
         [](Words&, v1::Command& command) { command.mutable_play(); }},
    Verb{{"pause", "", "Pause"}, [](Words&, v1::Command& command) { command.mutable_pause(); }},
    Verb{{"resume", "", "Go on from a pause"},
         [](Words&, v1::Command& command) { command.mutable_resume(); }},
    Verb{{"stop", "", "Stop"}, [](Words&, v1::Command& command) { command.mutable_stop(); }},
    Verb{{"seek", "TIME | bar N [beat N] | cue NAME", "Jump to a place"},
         [](Words& words, v1::Command& command) {
           *command.mutable_seek() =
               to_proto(words::parse_place(words.text("a place, such as 12.5s")));
         }},
    Verb{{"loop", "[on | off | START to END]", "Loop the song or a region"}, read_loop},
    Verb{{"speed", "FACTOR [--over TIME]", "Set the speed, from 0.25 to 4"}, read_speed},
    Verb{{"gain", "LEVEL [--over TIME]", "Set the gain, as in 0.5 or -6dB"}, read_gain},
    Verb{{"load",
          "[SONG... | SHOW.toml] [--bpm N] [--meter M] [--first-downbeat TIME] [--map FILE]... "
          "[--loop] "
          "[--loop-from TIME] [--loop-to TIME] [--paused] [--shuffle] [--wait TIME] [MAP OPTIONS]",
          "Play other songs, a show or, with only --bpm, a silent clock"},
         read_load},
    Verb{{"state", "NAME [--enter HOW] [--fade TIME] [--notice TIME]",
          "Move to a state of the show"},
         read_state},
    Verb{{"next", "", "Go to the next item of the playlist"},
         [](Words&, v1::Command& command) { command.mutable_next(); }},
    Verb{{"previous", "", "Go back an item"},
         [](Words&, v1::Command& command) { command.mutable_previous(); }},
    Verb{{"restart", "", "Start the show afresh"},
         [](Words&, v1::Command& command) { command.mutable_restart(); }},
    Verb{{"stinger", "NAME", "Play a stinger"},
         [](Words& words, v1::Command& command) {
           command.set_stinger(words.text("the name of a stinger"));
         }},
    Verb{{"layer", "NAME LEVEL [--over TIME]", "Set the gain of a stem"},
         [](Words& words, v1::Command& command) {
           const double gain = words::parse_gain(read_level(words, *command.mutable_layer()));
           command.mutable_layer()->set_value(gain);
         }},
    Verb{{"param", "NAME VALUE [--over TIME]", "Set a parameter of the show"}, read_parameter},
    Verb{{"add-cue", "NAME PLACE [KEY=VALUE]... [--duration TIME] [--segment NAME]", "Add a cue"},
         read_new_cue},
    Verb{{"remove-cue", "NAME [--segment NAME]", "Remove the cues of that name"},
         [](Words& words, v1::Command& command) {
           command.mutable_remove_cue()->set_segment(words.option("--segment").value_or(""));
           command.mutable_remove_cue()->set_name(words.text("the name of a cue"));
         }},
    Verb{{"nudge", "TIME", "Move the grid later, or earlier as in -20ms"},
         [](Words& words, v1::Command& command) {
           command.mutable_regrid()->set_nudge_seconds(
               words::parse_seconds(words.text("a time, such as 20ms")));
         }},
    Verb{{"half", "", "Halve the tempo of the grid"},
         [](Words&, v1::Command& command) { command.mutable_regrid()->mutable_half(); }},
    Verb{{"double", "", "Double the tempo of the grid"},
         [](Words&, v1::Command& command) { command.mutable_regrid()->mutable_twice(); }},
    Verb{{"downbeat", "", "Start a bar here"},
         [](Words&, v1::Command& command) { command.mutable_regrid()->mutable_downbeat(); }},
    Verb{{"remove-player", "NAME", "Stop a player, and free all that it holds"},
         [](Words& words, v1::Command& command) {
           command.mutable_remove_player();
           if (command.player().empty()) {
             command.set_player(words.text("the name of a player"));
           }
         }},
    Verb{{"reload", "", "Read the player's files again"},
         [](Words&, v1::Command& command) { command.mutable_reload(); }},
    Verb{{"batch", "'COMMAND' 'COMMAND'...", "Land several commands on one frame"}, read_batch},
    Verb{{"cancel", "ID", "Withdraw a command that has not landed"}, read_cancel},
    Verb{{"latency", "TIME", "Set the extra output latency"},
         [](Words& words, v1::Command& command) {
           command.set_latency_ns(duration_ns(words.text("a time, such as 180ms")));
         }},
    Verb{{"device", "NAME", "Move the sound to another output of `beatd devices`"},
         [](Words& words, v1::Command& command) {
           command.set_device(words.text("the name of a device"));
         }},
    Verb{{"click", "on | off", "Switch the metronome"}, read_click},
    Verb{{"quit", "", "End the daemon"},
         [](Words&, v1::Command& command) { command.mutable_quit(); }},
};

void read_when(Words& words, v1::Command& command) {
  if (const auto at = words.option("--at")) {
    command.mutable_when()->set_at(*at);
  }
  if (const auto player = words.option("--on")) {
    command.mutable_when()->set_on_player(*player);
  }
  if (const auto delay = words.option("--after")) {
    command.mutable_when()->set_delay_ns(duration_ns(*delay));
  }
  if (const auto time = words.option("--at-ns")) {
    const auto ns = words::to_number(*time);
    if (!ns || *ns <= 0 || *ns > 9e18) {
      throw Error("--at-ns takes a time on the daemon's clock, such as an event's heard_at_ns");
    }
    command.mutable_when()->set_heard_at_ns(std::llround(*ns));
  }
}

}  // namespace

std::vector<CommandHelp> command_help() {
  std::vector<CommandHelp> help;
  help.reserve(kVerbs.size());
  for (const Verb& verb : kVerbs) {
    help.push_back(verb.help);
  }
  return help;
}

v1::Command parse_command(std::span<const std::string> words) {
  if (words.empty()) {
    throw Error("the command is empty");
  }
  const std::string name = words::lower(words.front());
  const auto* verb = std::ranges::find(kVerbs, name, [](const Verb& v) { return v.help.name; });
  if (verb == kVerbs.end()) {
    throw Error(
        fmt::format("'{}' is not a command; beatctl --help lists them", words::printable(name)));
  }
  v1::Command command;
  Words arguments(words.subspan(1));
  command.set_player(arguments.option("--player").value_or(""));
  read_when(arguments, command);
  verb->read(arguments, command);
  if (const auto extra = arguments.rest(); !extra.empty()) {
    throw Error(fmt::format("{} does not take '{}'", name, words::printable(extra.front())));
  }
  return command;
}

}  // namespace beatd::wire
