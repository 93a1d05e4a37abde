#include "import/show_file.hpp"
#include "server/queries.hpp"
#include "support/show_stage.hpp"

namespace beatd::test {
namespace {

class Shows : public testing::Test {
 protected:
  void start_with_stingers() {
    stage.write_level("hit.wav", 1, 0.25F);
    stage.load_show(
        "[segments.clock]\nbpm = 120\n[stingers.hit]\naudio = 'hit.wav'\n"
        "[stingers.rare]\naudio = 'hit.wav'\ncooldown = '2s'\n"
        "[stingers.whoosh]\naudio = 'hit.wav'\nsync = '600ms'\ncues = [{name = 'windup', at = "
        "'0s'}, {name = 'blow', at = '600ms'}]");
  }
  /// The order in which one-bar segments a, b and c are entered.
  std::string order_of(const std::string& playlist, int bars) {
    std::string show = "start = 'list'\n[playlists.list]\n" + playlist;
    for (const char* name : {"a", "b", "c"}) {
      show += fmt::format("\n[segments.{}]\nbpm = 2400\nexit = 'bar 2'", name);
    }
    const std::size_t before = bars_heard.size();
    stage.load_show(show);
    stage.device().run_to(stage.device().now() + bars * 4800LL);
    std::string order;
    for (std::size_t bar = before; bar < bars_heard.size(); ++bar) {
      order += bars_heard[bar].event.position.segment;
    }
    return order;
  }

  ShowStage stage;
  const Log& cues = stage.watch("cue/");
  const Log& bars_heard = stage.watch("bar/");
  const Log& entries = stage.watch("segment/main/entry/");
};

TEST_F(Shows, AStingerStartsOnTheNextBeat) {
  start_with_stingers();
  stage.say_at(1.1, "stinger hit");
  stage.run_to(2);
  EXPECT_EQ(std::ranges::find(stage.audio, 0.25F) - stage.audio.begin(), 72'000);
}

TEST_F(Shows, AStingersSyncPointLandsOnTheBeatAndItsCuesArePublished) {
  start_with_stingers();
  stage.say_at(1.1, "stinger whoosh");
  stage.run_to(3);
  EXPECT_EQ(stage.receipts.back().frame, Frame{96'000});
  EXPECT_EQ(std::ranges::find(stage.audio, 0.25F) - stage.audio.begin(), 67'200);
  EXPECT_THAT(frames_of(cues), ElementsAre(67'200, 96'000));
}

TEST_F(Shows, AStingerPausesWithItsPlayer) {
  start_with_stingers();
  stage.say_at(1.1, "stinger whoosh");
  stage.say_at(1.7, "pause");
  stage.say_at(40, "resume");
  stage.run_to(41.5);
  EXPECT_EQ(timetable(cues), "windup@1.4 blow@40.3");
  EXPECT_EQ(std::ranges::count(stage.audio, 0.25F), 48'000);
}

TEST_F(Shows, HitsOverlapAtOnceAndALoudMixIsLimitedWithNoDelay) {
  start_with_stingers();
  for (int hit = 1; hit <= 6; ++hit) {
    stage.say_at(hit * 0.01, "stinger hit --at now");
  }
  stage.say_at(2, "stinger hit --at now");
  stage.run_to(2.1);
  EXPECT_EQ(stage.sample_at(0.01), 0.25F);
  EXPECT_EQ(stage.sample_at(0.04), 1);
  EXPECT_EQ(std::ranges::max(stage.audio), 1);
  EXPECT_EQ(stage.sample_at(2), 0.25F);
}

TEST_F(Shows, ALoneFileThatDecodesPastFullScaleStaysBitExact) {
  stage.load(
      song(score_at(120), 48'000, [](FrameCount frame) { return frame == 9 ? 1.1F : 0.5F; }));
  stage.run_to(0.1);
  EXPECT_EQ(stage.audio[9], 1.1F);
  EXPECT_EQ(stage.audio[10], 0.5F);
}

TEST_F(Shows, AStingerCoolsDown) {
  start_with_stingers();
  for (const double time : {0.1, 1.1, 2.1}) {
    stage.say_at(time, "stinger rare");
  }
  stage.run_to(3);
  EXPECT_THAT(stage.errors, ElementsAre(HasSubstr("cooling down")));
}

TEST_F(Shows, LayersFadeOnTheGridAndFollowParameters) {
  stage.write_level("drums.wav", 8, 0.5F);
  stage.write_level("bass.wav", 8, 0.125F);
  stage.load_show(
      "[segments.a]\nbpm = 120\nstems = {drums = 'drums.wav', bass = 'bass.wav'}\n[layers]\nbass = "
      "0\n"
      "[parameters.danger]\nlayers.drums = [[0, 0], [1, 1]]\nspeed = [[0.5, 1], [1, 2]]");
  stage.say_at(0.3, "layer bass 1 --at bar --over 1s");
  stage.say_at(3.5, "param danger 0.5");
  stage.say_at(4, "param danger 1 --over 1s");
  stage.run_to(5);
  EXPECT_EQ(stage.sample_at(2), 0);
  EXPECT_EQ(stage.sample_at(2.5), 0.0625F);
  EXPECT_EQ(stage.sample_at(3.5), 0.375F);
  EXPECT_NEAR(stage.position().seconds, 5.5, 1e-9);
  stage.say("restart");
  stage.run_to(5.5);
  EXPECT_EQ(stage.position().seconds, 0.5);
  EXPECT_EQ(stage.sample_at(5.2), 0);
}

TEST_F(Shows, PlaylistsRunInSequenceWithCounts) {
  EXPECT_EQ(order_of("items = ['a', {segment = 'b', times = 2}]", 6), "abbabb");
  EXPECT_EQ(order_of("items = ['c', 'a']\nloop = false", 6), "ca");
}

TEST_F(Shows, RandomPlaylistsAreSeededAndNeverRepeat) {
  const std::string shuffled = order_of("items = ['a', 'b', 'c']\norder = 'shuffle'", 60);
  const std::string list = "items = ['a', 'b', {segment = 'c', weight = 0.1}]\norder = 'random'";
  const std::string weighted = order_of(list, 300);
  EXPECT_EQ(std::ranges::count(shuffled, 'a'), 20);
  EXPECT_NE(shuffled.substr(0, 30), shuffled.substr(30));
  EXPECT_NEAR(std::ranges::count(weighted, 'c'), 25, 15);
  for (const std::string& order : {shuffled, weighted}) {
    EXPECT_EQ(std::ranges::adjacent_find(order), order.end());
  }
  EXPECT_EQ(order_of(list, 300), weighted);
}

TEST_F(Shows, FilesFoldersAndM3usMakeOnePlaylist) {
  for (const char* name : {"1.wav", "2.wav", "3 x.wav"}) {
    stage.write_level(name, 1, 0.1F);
  }
  static_cast<void>(stage.folder.write("2.csv", "drop,0.5\n"));
  static_cast<void>(stage.folder.write("broken.ogg", "no"));
  stage.say("load " + stage.folder.path("") + " --wait 500ms --bpm 100");
  stage.say_at(2.7, "previous");
  stage.say_at(3.3, "next");
  stage.say_at(5, "load " + stage.folder.write("list.m3u", "#EXTM3U\r\n\r\n.\\2.wav\r\nfile://" +
                                                               stage.folder.path("3%20x.wav")));
  stage.say_at(6.5, "next");
  stage.run_to(8);
  EXPECT_EQ(timetable(entries),
            "entry/1@0 entry/2@1.5 entry/2@2.7 entry/3 x@3.3 entry/2@5 entry/3 x@6");
  EXPECT_EQ(timetable(cues), "drop@2 drop@3.2 drop@5.5");
  EXPECT_THAT(stage.errors, ElementsAre(HasSubstr("last item")));
}

TEST_F(Shows, CommandsInAPlaylistsWaitActAtOnce) {
  stage.write_level("p.wav", 2, 0.1F);
  stage.load_show(
      "start = 'list'\n[playlists.list]\nitems = ['a', 'p', 'a', 'p']\nwait = '5s'\n"
      "[segments.a]\nbpm = 120\nexit = 'bar 2'\n[segments.b]\nbpm = 120\n[segments.p]\naudio = "
      "'p.wav'\n"
      "entry = '0.5s'\ncues = [{name = 'pickup', at = '0s'}]");
  stage.say_at(3, "next");
  stage.say_at(6, "next");
  stage.say_at(9, "state b");
  stage.run_to(16);
  EXPECT_EQ(timetable(entries), "entry/a@0 entry/p@3.5 entry/a@6 entry/b@9");
  EXPECT_EQ(timetable(cues), "pickup@3");
}

TEST_F(Shows, ANewGridDoesNotBringAStingerForward) {
  start_with_stingers();
  stage.say_at(0.1, "stinger whoosh --at bar");
  stage.say_at(1, "seek 1.9s");
  stage.run_to(4);
  EXPECT_EQ(timetable(cues), "windup@2.5 blow@3.1");
}

TEST_F(Shows, CuesComeAndGoAtRunTime) {
  const Log& told = stage.watch("lead/1s/cue/");
  stage.load_show(
      "[segments.a]\nbpm = 120\nexit = 'bar 2'\nloop = true\ncues = [{name = 'old', at = '1.5s'}]");
  stage.say_at(1, "add-cue new bar 1 beat 2 damage=3");
  stage.say("remove-cue old");
  stage.run_to(3);
  EXPECT_EQ(timetable(cues), "new@2.5");
  EXPECT_EQ(cues.at(0).event.payload, (Payload{{"damage", "3"}}));
  EXPECT_EQ(told.at(1).event.revision, Revision::cancelled);
  EXPECT_EQ(catalogue_of(stage.player()).segments(0).cues(0).name(), "new");
}

TEST_F(Shows, ASpanThatIsEditedAroundThePlayheadStillStartsAndEnds) {
  const Log& ends = stage.watch("cue_end/");
  stage.load(silent(score_at(120, {cue("old", 0.5, 9)})));
  stage.say_at(1, "add-cue new 0s --duration 3s");
  stage.say_at(2, "remove-cue old");
  stage.run_to(10);
  EXPECT_EQ(timetable(cues), "old@0.5 new@1");
  EXPECT_EQ(timetable(ends), "old@2 new@3");
}

TEST_F(Shows, AReloadTakesEffectWithoutStoppingAndABadOneChangesNothing) {
  const auto show = [](int bpm, std::string_view more) {
    return fmt::format(
        "[segments.a]\nbpm = {}\nexit = 'bar 2'\nloop = true\ncues = [{}{{name = 'kept', at = "
        "'1.5s'}}]",
        bpm, more);
  };
  const Log& told = stage.watch("lead/1s/cue/main/kept/");
  stage.load_show(show(120, ""));
  stage.run_to(1);
  static_cast<void>(stage.folder.write("show.toml", show(0, "")));
  EXPECT_THAT(stage.refusal_of("reload"), HasSubstr("show.toml:2: the tempo"));
  static_cast<void>(stage.folder.write("show.toml", show(60, "{name = 'added', at = '1.2s'}, ")));
  stage.say("reload");
  stage.say("state bb");
  stage.run_to(6.1);
  EXPECT_EQ(timetable(cues), "added@1.2 kept@1.5 added@3.2 kept@3.5");
  EXPECT_EQ(timetable(told), "kept@1.5 kept@3.5");
  EXPECT_THAT(frames_of(bars_heard), ElementsAre(0, 96'000, 288'000));
  EXPECT_THAT(stage.errors, ElementsAre("there is no state named 'bb'; the nearest is 'a'"));
}

TEST_F(Shows, AreCheckedWholeWithFileLineAndTheNearestName) {
  stage.write_level("a.wav", 1, 0);
  for (const auto& [text, message] : std::initializer_list<std::pair<std::string, const char*>>{
           {"lop = true", ":3: there is no key named 'lop'; the nearest is 'loop'"},
           {"audio = 'gone.wav'", ":3: "},
           {"audio = 'a.wav'\nexit = '2s'", ":4: this is not within the audio"},
           {"cues = [{name = 'x', at = 3}]", ":3: '3' is not a time"},
           {"[[transitions]]\nto = 'combot'",
            ":4: there is no segment, playlist or state named 'combot'; the nearest is 'combat'"},
           {"[[transitions]]\nto = 'combat'\nenter = 'cue/x'", ":5: in 'combat', there is no cue"},
           {"[[transitions]]\nleave = 'cue/x'", ":4: in '*', there is no cue"},
           {"[playlists.p]\nitems = ['comba']", ":4: there is no segment named 'comba'"},
           {"[layers]\ndrums = 0", ":4: there is no stem"},
           {"[stingers.s]\nsync = '1s'", ":3: 'audio' is missing"},
           {"[segments", ":3: "}}) {
    const std::string path =
        stage.folder.write("show.toml", "[segments.combat]\nbpm = 120\n" + text);
    EXPECT_THAT(error_of([&] { read_show(path, {}); }),
                HasSubstr(std::string("show.toml") + message));
  }
}

}  // namespace
}  // namespace beatd::test
