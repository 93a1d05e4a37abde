// What follows what, and what commands keep.

#include "import/show_file.hpp"
#include "support/show_stage.hpp"

namespace beatd::test {
namespace {

class Sequences : public testing::Test {
 protected:
  /// With the one-bar segments a, b and c, of 2 s each. `b` may have more keys.
  void load_bars(const std::string& top, const std::string& more_b = "") {
    std::string show = top;
    for (const std::string name : {"a", "b", "c"}) {
      show += fmt::format("\n[segments.{}]\nbpm = 120\nexit = 'bar 2'\n{}", name,
                          name == "b" ? more_b : "");
    }
    stage.load_show(show);
  }

  /// The segment of each bar, up to a time.
  std::string bars_until(double seconds) {
    stage.run_to(seconds);
    std::string order;
    for (const Dispatch& bar : bars) {
      order += bar.event.position.segment;
    }
    return order;
  }

  std::string song_of_four_seconds() {
    stage.write_level("song.wav", 4, 0.1F);
    return stage.folder.path("song.wav") + " --bpm 120";
  }

  ShowStage stage;
  const Log& bars = stage.watch("bar/");
  const Log& entries = stage.watch("segment/main/entry/");
  const Log& loops = stage.watch("segment/main/loop/");
};

TEST_F(Sequences, APlaylistCanHoldAPlaylistAndEndInALoop) {
  load_bars(
      "start = 'level'\n[playlists.pair]\nitems = ['a', 'b']\n"
      "[playlists.level]\nitems = ['c', {playlist = 'pair', times = 2}, {segment = 'c', loop = "
      "true}]\nloop = false");
  EXPECT_EQ(bars_until(19), "cababccccc");
  stage.say("previous");
  EXPECT_EQ(bars_until(23), "cababcccccab");
}

TEST_F(Sequences, ASegmentCanNameWhatFollowsIt) {
  const Log& changes = stage.watch("transport/");
  load_bars("start = 'b'\n[playlists.pair]\nitems = ['a', 'c']", "next = 'pair'");
  EXPECT_EQ(bars_until(9), "bacac");
  EXPECT_EQ(timetable(changes), "state@0 play@0 state@2");
  EXPECT_EQ(changes.back().event.payload.at("state"), "pair");
}

TEST_F(Sequences, MistakesInPlaylistsAreNamed) {
  std::string deep = "[playlists.p0]\nitems = ['a']\n";
  for (int level = 1; level <= 16; ++level) {
    deep += fmt::format("[playlists.p{}]\nitems = ['p{}']\n", level, level - 1);
  }
  for (const auto& [text, message] : std::initializer_list<std::pair<std::string, const char*>>{
           {"[playlists.p]\nitems = ['q']\n[playlists.q]\nitems = ['a', 'p']", "holds itself"},
           {deep, "at most 16 deep"},
           {"[playlists.p]\nitems = [{segment = 'a', times = 2, loop = true}]", "not both"},
           {"next = 'b'", "no segment, playlist or state named 'b'"},
           {"next = 'a'", "never ends"}}) {
    const std::string path = stage.folder.write("show.toml", "[segments.a]\nbpm = 120\n" + text);
    EXPECT_THAT(error_of([&] { read_show(path, {}); }), HasSubstr(message));
  }
}

TEST_F(Sequences, PickingASongByNameGoesOnWithItsPlaylist) {
  load_bars("start = 'list'\n[playlists.list]\nitems = ['a', 'b', 'c']\nloop = false");
  stage.say_at(4.5, "state b");
  stage.say_at(6.5, "state b");
  EXPECT_EQ(bars_until(20), "abcbc");
}

TEST_F(Sequences, ASegmentThatLoopsIsAStateOfItsOwnEvenInAPlaylist) {
  load_bars("start = 'list'\n[playlists.list]\nitems = ['a', 'b', 'c']", "loop = true");
  stage.say_at(0.5, "state b");
  EXPECT_EQ(bars_until(9), "abbbb");
}

TEST_F(Sequences, RulesApplyBetweenItemsButNotThoseForTheWayInOrOut) {
  stage.write_level("a.wav", 4, 0.1F);
  stage.write_level("b.wav", 4, 0.2F);
  stage.load_show(
      "start = 'list'\n[playlists.list]\nitems = ['a', 'b']\n[segments.a]\naudio = 'a.wav'\nbpm = "
      "120\nexit = 'bar 2'\n"
      "[segments.b]\naudio = 'b.wav'\nbpm = 120\n[segments.fill]\nbpm = 120\nexit = 'bar 2'\n"
      "[[transitions]]\nfade = '1s'\n[[transitions]]\nto = 'list'\nbridge = 'fill'\n"
      "[[transitions]]\nfrom = 'b'\nto = 'a'\nbridge = 'fill'");
  stage.run_to(9);
  EXPECT_NEAR(stage.sample_at(2.5), 0.3 * std::sqrt(0.5), 1e-6);
  EXPECT_EQ(timetable(entries), "entry/a@0 entry/b@2 entry/fill@6 entry/a@8");
}

TEST_F(Sequences, SongsThatShareANameEachPlayOnce) {
  stage.write_level("intro.wav", 1, 0.1F);
  stage.write_level("intro (2).wav", 1, 0.2F);
  stage.say(fmt::format("load {0} {0} '{1}' --bpm 120", stage.folder.path("intro.wav"),
                        stage.folder.path("intro (2).wav")));
  stage.run_to(3);
  EXPECT_EQ(timetable(entries), "entry/intro@0 entry/intro (3)@1 entry/intro (2)@2");
  EXPECT_THAT(std::vector({stage.sample_at(0.5), stage.sample_at(1.5), stage.sample_at(2.5)}),
              ElementsAre(0.1F, 0.1F, 0.2F));
}

TEST_F(Sequences, TheStemsOfAChartAreLayers) {
  stage.write_level("song.wav", 2, 0.125F);
  stage.write_level("guitar.wav", 2, 0.25F);
  stage.say("load " + stage.folder.write(
                          "notes.chart",
                          "[Song]\n{\n  Resolution = 192\n}\n[SyncTrack]\n{\n  0 = B 120000\n}\n"));
  stage.say_at(1, "layer guitar 0");
  stage.run_to(2);
  EXPECT_EQ(stage.sample_at(0.5), 0.375F);
  EXPECT_EQ(stage.sample_at(1.5), 0.125F);
}

TEST_F(Sequences, AChartInAPlaylistCanBePickedByTheNameOfItsFolder) {
  for (const auto& [name, level] : {std::pair{"songs/One", 0.1F}, {"songs/Two", 0.2F}}) {
    std::filesystem::create_directories(stage.folder.path(name));
    stage.write_level(fmt::format("{}/song.wav", name), 4, level);
    std::ignore =
        stage.folder.write(fmt::format("{}/notes.chart", name),
                           "[Song]\n{\n  Resolution = 192\n}\n[SyncTrack]\n{\n  0 = B 120000\n}\n");
  }
  stage.say("load " + stage.folder.path("songs"));
  stage.say_at(1, "state Two");
  stage.run_to(2);
  EXPECT_EQ(stage.sample_at(0.5), 0.1F);
  EXPECT_EQ(stage.sample_at(1.5), 0.2F);
}

TEST_F(Sequences, LoopOnReturnsToTheRegionThatASongWasLoadedWith) {
  stage.say("load " + song_of_four_seconds() + " --loop-from 1s --loop-to 2s");
  stage.say_at(0.2, "loop off");
  stage.say_at(0.4, "loop on");
  stage.run_to(3.5);
  EXPECT_THAT(frames_of(loops), ElementsAre(96'000, 144'000));
}

TEST_F(Sequences, ALoopSetByCommandOutlastsRestartAndReload) {
  for (const std::string& music :
       {song_of_four_seconds(),
        stage.folder.write("show.toml", "[segments.a]\naudio = 'song.wav'\nbpm = 120")}) {
    Stage own;
    const Log& passes = own.watch("segment/main/loop/");
    own.say("load " + music);
    own.say("loop 0s 1s");
    own.say_at(0.5, "restart");
    own.say_at(2, "reload");
    own.run_to(3);
    EXPECT_THAT(own.errors, IsEmpty());
    EXPECT_THAT(frames_of(passes), ElementsAre(72'000, 120'000));
  }
}

TEST_F(Sequences, SpeedsFromCommandsAndParametersMultiply) {
  stage.load_show("[segments.a]\nbpm = 120\n[parameters.danger]\nspeed = [[0, 1], [1, 1.1]]");
  stage.say_at(1, "speed 0.3");
  stage.say_at(2, "param danger 0.1");
  stage.run_to(3);
  EXPECT_NEAR(stage.position().speed, 0.303, 1e-12);
  stage.say("speed 1");
  stage.run_to(4);
  EXPECT_NEAR(stage.position().speed, 1.01, 1e-12);
}

TEST_F(Sequences, RepairsOfTheGridKeepItsChangesOfMeter) {
  for (const auto& [command, expected] :
       {std::pair{"downbeat", "4/4@1 3/4@2 3/4@2.75 7/8@3.5 7/8@4.375 "},
        {"half", "3/4@2 7/8@3.5 "},
        {"double",
         "4/4@0.5 4/4@1 4/4@1.5 3/4@2 3/4@2.375 3/4@2.75 3/4@3.125 7/8@3.5 7/8@3.9375 "
         "7/8@4.375 "}}) {
    ShowStage own;
    own.load_show(
        "[segments.a]\nbpm = 240\nchanges = [{at = 'bar 3', meter = '3/4'}, {at = 'bar 5', meter = "
        "'7/8'}]");
    own.say_at(0.02, command);
    const Log& lines = own.watch("bar/");
    own.run_to(4.5);
    std::string heard;
    for (const Dispatch& bar : lines) {
      heard += fmt::format("{}@{:g} ", bar.event.position.meter, seconds_of(bar.event.heard_at));
    }
    EXPECT_EQ(heard, expected) << command;
  }
}

TEST_F(Sequences, ASeekDuringAStingersLeadInEndsItsSpanOnce) {
  const Log& starts = stage.watch("cue/");
  const Log& ends = stage.watch("cue_end/");
  stage.write_level("s.wav", 2, 0.1F);
  stage.load_show(
      "[segments.a]\nbpm = 120\n[stingers.s]\naudio = 's.wav'\nsync = '1s'\nat = 'bar'\n"
      "cues = [{name = 'rise', at = '0s', end = '5s'}]");
  stage.say_at(0.1, "stinger s");
  stage.say_at(1.5, "seek 1.25s");
  stage.run_to(5);
  EXPECT_EQ(timetable(starts), "rise@1 rise@1.5");
  EXPECT_EQ(timetable(ends), "rise@1.5 rise@3.25");
}

}  // namespace
}  // namespace beatd::test
