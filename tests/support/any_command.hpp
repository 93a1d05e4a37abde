#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <random>
#include <sndfile.hh>
#include <utility>

#include "support/folder.hpp"

namespace beatd::test {

/// Songs, a chart with stems, a folder and a show with every feature. In each file the right
/// channel is the left times kRightOfLeft.
class Music {
 public:
  static constexpr float kRightOfLeft = -0.5F;
  static constexpr int kRate = 8000;
  static constexpr int kShowVersions = 3;

  Music() {
    std::filesystem::create_directories(path("set"));
    std::filesystem::create_directories(path("chart"));
    for (const auto& [name, seconds] : {std::pair{"a.wav", 4.0},
                                        {"b.wav", 3.0},
                                        {"c.wav", 1.6},
                                        {"s.wav", 1.0},
                                        {"set/a.wav", 2.0},
                                        {"set/b.wav", 1.5},
                                        {"set/c.wav", 1.0},
                                        {"chart/song.wav", 4.0},
                                        {"chart/drums.wav", 4.0}}) {
      write_audio(name, seconds);
    }
    constexpr const char* kCues =
        "name,time,end\nx,0.25,\nspan,0.4,0.9\ny,0.5,\nlong,0.1,9\nx,0.75,\n";
    for (const char* name : {"cues.csv", "set/a.csv", "set/b.csv"}) {
      static_cast<void>(folder_.write(name, kCues));
    }
    static_cast<void>(folder_.write(
        "chart/notes.chart",
        "[Song]\n{\n  Resolution = 192\n}\n[SyncTrack]\n{\n  0 = B 120000\n  768 = TS 3\n}\n"
        "[Events]\n{\n  192 = E \"section x\"\n}\n"));
    edit_show(0);
  }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_.path(name); }

  /// Each version has other cues, loops and items, and the last lacks a segment.
  void edit_show(int version) const {
    if (std::exchange(version_, version) == version) {
      return;
    }
    const auto by_version = [&](const char* first, const char* second, const char* third) {
      return std::array{first, second, third}.at(static_cast<std::size_t>(version));
    };
    static_cast<void>(folder_.write(
        "show.toml",
        fmt::format(
            R"(
start = "a"
notice = "{}"
[segments.a]
stems = {{ pad = "a.wav", drums = "a.wav" }}
bpm = 120
loop = true
cues = [{}{{ name = "y", at = "1s" }}, {{ name = "long", at = "0s", end = "9s" }}]
[segments.b]
audio = "b.wav"
bpm = 150
entry = "0.4s"
exit = "bar 2"
loop = {}
map = "cues.csv"
[segments.c]
audio = "c.wav"
bpm = {}
next = "b"
map = "cues.csv"
[segments.fill]
audio = "s.wav"
bpm = 240
[segments.clock]
bpm = 100
changes = [{{ at = "bar 2", meter = "3/4" }}]
map = "cues.csv"
{}
[states]
combat = "b"
[playlists.inner]
items = ["fill", "c"]
order = "shuffle"
wait = "200ms"
[playlists.list]
items = [{}"inner", {{ segment = "b", times = 2 }}, {{ segment = "a", loop = true }}]
[playlists.once]
items = ["fill", "c"]
loop = false
[stingers.whoosh]
audio = "s.wav"
sync = "{}"
map = "cues.csv"
[stingers.hit]
audio = "s.wav"
at = "now"
cooldown = "300ms"
[[transitions]]
from = "a"
leave = "beat"
fade = "1beat"
[[transitions]]
from = "b"
to = "a"
enter = "same_beat"
[[transitions]]
from = "clock"
leave = "now"
enter = "last_left"
[[transitions]]
from = "a"
to = "c"
bridge = "fill"
enter = "cue/x"
[[transitions]]
from = "c"
to = "clock"
leave = "cue/x"
[[transitions]]
from = "fill"
to = "c"
fade = "300ms"
[parameters.danger]
layers.drums = [[0, 0.5], [1, 1]]
speed = [[0.5, 1], [1, 1.5]]
)",
            by_version("900ms", "0s", "300ms"),
            by_version(
                R"({ name = "x", at = "0.25s" }, { name = "span", at = "0.5s", end = "2.5s" }, )",
                R"({ name = "span", at = "0.5s", end = "3s" }, { name = "x", at = "3s" }, )", ""),
            by_version("true", "false", "true"), by_version("150", "120", "150"),
            by_version("[segments.extra]\naudio = 'c.wav'\nbpm = 120",
                       "[segments.extra]\nbpm = 120", ""),
            by_version("", "\"c\", ", ""), by_version("600ms", "600ms", "300ms"))));
  }

 private:
  void write_audio(const std::string& name, double seconds) const {
    std::vector<float> stereo;
    for (long frame = 0; frame < std::lround(seconds * kRate); ++frame) {
      const float left = 0.25F * std::sin(static_cast<float>(frame % 100) / 16);
      stereo.insert(stereo.end(), {left, left * kRightOfLeft});
    }
    SndfileHandle(path(name), SFM_WRITE, SF_FORMAT_WAV | SF_FORMAT_FLOAT, 2, kRate)
        .write(stereo.data(), std::ssize(stereo));
  }

  Folder folder_;
  mutable int version_ = -1;
};

/// Seeded commands of every kind, for that music. A new command goes into `verbs_`, and a test
/// fails until it is there.
class AnyCommand {
 public:
  /// What a test can do without.
  struct Limits {
    bool one_player = false;
    bool no_clock_times = false;  ///< No --after or ramp of speed, which a pause does not stretch.
    bool whole_frames = false;    ///< No speed, and no grid whose points fall between frames.
  };

  AnyCommand(unsigned seed, const Music& music) : AnyCommand(seed, music, {}) {}
  AnyCommand(unsigned seed, const Music& music, Limits limits)
      : random_(seed), music_(music), limits_(limits) {}

  std::size_t below(std::size_t count) { return random_() % count; }
  [[nodiscard]] std::vector<std::string> verbs() const {
    std::vector<std::string> names;
    std::ranges::transform(verbs_, std::back_inserter(names), &Verb::name);
    return names;
  }

  /// The arguments of `load` for each kind of music.
  [[nodiscard]] std::vector<std::string> loads() const {
    return {music_.path("show.toml"),
            music_.path("a.wav") + (limits_.whole_frames ? " --bpm 150" : " --bpm 133") +
                " --map " + music_.path("cues.csv"),
            music_.path("b.wav") + " --bpm 120 --loop-from 1s --map " + music_.path("cues.csv"),
            music_.path("set") + " --bpm 120 --wait 100ms",
            music_.path("set/b.wav") + " " + music_.path("set/a.wav") + " " +
                music_.path("set/b.wav") + " --bpm 150 --loop --shuffle",
            music_.path("chart/notes.chart"),
            "--bpm 100"};
  }
  std::string load() { return loads().at(below(2) == 0 ? 0 : below(loads().size())); }

  std::string next() {
    std::string command = plain(true);
    const std::string at = of({"", "", "", "", "beat", "beat", "bar", "bar", "now", "exit", "cue",
                               "cue/x", limits_.whole_frames ? "8n" : "8t"});
    if (command.starts_with("cancel")) {
      return command;
    }
    command += at.empty() ? "" : " --at " + at;
    command +=
        !limits_.one_player && !at.empty() && below(6) == 0 ? " --on " + of({"main", "two"}) : "";
    return command + (!limits_.no_clock_times && below(5) == 0
                          ? " --after " + of({"1ms", "250ms", "0.7s", "2s", "26s"})
                          : "");
  }

 private:
  struct Verb {
    std::string name;
    std::size_t weight;
    std::function<std::string()> arguments = [] { return ""; };
    bool changes_speed = false;
  };

  std::string of(std::initializer_list<const char*> choices) {
    return choices.begin()[below(choices.size())];
  }
  std::string place() {
    return of({"0s", "0.2s", "0.45s", "0.9s", "1.5s", "2.9s", "bar 1 beat 2", "bar 2", "cue x",
               "cue span"});
  }
  std::string over() { return limits_.no_clock_times ? "" : of({"", "", " --over 400ms"}); }
  std::string cue_name() { return of({"x", "y", "span", "long"}); }
  std::string segment() { return of({"", "", "", " --segment b", " --segment c"}); }

  std::string plain(bool may_batch) {
    std::size_t total = 0;
    for (const Verb& verb : verbs_) {
      total += verb.weight;
    }
    auto verb = verbs_.begin();
    for (std::size_t pick = below(total); pick >= verb->weight; ++verb) {
      pick -= verb->weight;
    }
    if ((verb->changes_speed && limits_.whole_frames) ||
        (!may_batch && (verb->name == "batch" || verb->name == "cancel"))) {
      return plain(may_batch);
    }
    const std::string command = verb->name + " " + verb->arguments();
    const bool elsewhere = !limits_.one_player && verb->name != "remove-player" &&
                           verb->name != "cancel" && below(4) == 0;
    return command + (elsewhere ? " --player " + of({"two", "two", "three"}) : "");
  }

  std::string batch() {
    std::string commands;
    for (std::size_t count = 2 + below(2); count > 0; --count) {
      commands += "'" + plain(false) + "' ";
    }
    return commands;
  }

  std::mt19937 random_;
  const Music& music_;
  Limits limits_;
  const std::vector<Verb> verbs_{
      {"play", 8},
      {"pause", 12},
      {"resume", 16},
      {"stop", 5},
      {"seek", 16, [this] { return place(); }},
      {"loop", 10,
       [this] { return of({"on", "off", "off", "0.2s to 0.8s", "bar 1 to bar 2", "0.5s to 1s"}); }},
      {"speed", 10,
       [this] { return of({"0.25", "0.5", "1", "1", "1.37", "2", "4"}).append(over()); }, true},
      {"gain", 3, [this] { return of({"0.5", "1"}).append(over()); }},
      {"load", 8, [this] { return load().append(of({"", "", "", " --paused"})); }},
      {"state", 36,
       [this] {
         return of({"a", "a", "b", "b", "c", "combat", "fill", "clock", "extra", "list", "inner",
                    "once"})
             .append(of({"", "", "", "", " --fade 0.3s", " --enter same_beat", " --notice 500ms"}));
       }},
      {"next", 8},
      {"previous", 4},
      {"restart", 4, [] { return ""; }, true},
      {"stinger", 16, [this] { return of({"whoosh", "whoosh", "hit"}); }},
      {"layer", 3, [this] { return "drums " + of({"0", "1"}).append(over()); }},
      {"param", 5, [this] { return "danger " + of({"0", "0.7", "1"}).append(over()); }, true},
      {"add-cue", 12,
       [this] {
         return cue_name()
             .append(" ")
             .append(place())
             .append(of({"", " --duration 1.2s", " k=v"}))
             .append(segment());
       }},
      {"remove-cue", 10, [this] { return cue_name().append(segment()); }},
      {"nudge", 2, [this] { return of({"20ms", "-35ms"}); }},
      {"half", 1},
      {"double", 1},
      {"downbeat", 2},
      {"remove-player", 3, [this] { return of({"two", "three", "main"}); }},
      {"reload", 8},
      {"batch", 12, [this] { return batch(); }},
      {"cancel", 14, [this] { return of({"1", "1", "2", "3"}); }},
      // These are the daemon's own, so an engine must refuse them and go on.
      {"latency", 1, [] { return "10ms"; }},
      {"click", 1, [] { return "on"; }},
      {"device", 1, [] { return "null"; }},
      {"quit", 1}};
};

}  // namespace beatd::test
