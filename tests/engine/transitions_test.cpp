#include "support/show_stage.hpp"

namespace beatd::test {
namespace {

class Transitions : public testing::TestWithParam<FrameCount> {
 protected:
  /// `a` is 4 s at level 0.1 and `b` is 4 s at level 0.2; both loop at 120 BPM.
  void start(const std::string& rules, const std::string& more_a = "",
             const std::string& more_b = "") {
    stage.write_level("a.wav", 4, 0.1F);
    stage.write_level("b.wav", 4, 0.2F);
    stage.load_show("[segments.a]\naudio = 'a.wav'\nbpm = 120\nloop = true\n" + more_a +
                    "\n[segments.b]\naudio = 'b.wav'\nbpm = 120\nloop = true\n" + more_b +
                    "\n[segments.c]\nbpm = 120\nexit = 'bar 2'\n[[transitions]]\n" + rules);
  }
  void TearDown() override { EXPECT_THAT(stage.errors, IsEmpty()); }

  ShowStage stage{{.block = GetParam(), .declick = {}}};
  const Log& entries = stage.watch("segment/main/entry/");
  const Log& marks = stage.watch("segment/");
  const Log& cues = stage.watch("cue/");
};
INSTANTIATE_TEST_SUITE_P(Blocks, Transitions, testing::Values(64, 441));

TEST_P(Transitions, TheSameBeatMeansBeatsNotSeconds) {
  for (const auto& [seconds, frame] : {std::pair{16, 640'000}, {8, 256'000}}) {
    ShowStage own({.block = GetParam(), .declick = {}});
    const Log& bars = own.watch("bar/");
    own.write_audio("fast.wav", seconds, frame_number);
    own.load_show(
        "[segments.slow]\nbpm = 120\n[segments.fast]\naudio = 'fast.wav'\nbpm = 180\nloop = true\n"
        "[[transitions]]\nenter = 'same_beat'");
    own.say_at(19, "state fast");
    own.run_to(20.5);
    EXPECT_EQ(own.audio[959'999], 0);
    EXPECT_EQ(own.audio[960'000], frame_number(frame));
    EXPECT_EQ(bars.size(), 11);
    EXPECT_EQ(bars.back().event.frame.index, 960'000);
  }
}

TEST_P(Transitions, ByDefaultLeaveOnTheBarAndBringTheNewCues) {
  start("", "cues = [{name = 'old', at = '2.2s'}]", "cues = [{name = 'new', at = '0.1s'}]");
  const Log& warnings = stage.watch("lead/500ms/cue/main/new/");
  stage.say_at(0.7, "state b");
  stage.run_to(3);
  EXPECT_EQ(timetable(marks), "entry/a@0 exit/a@2 transition/b@2 entry/b@2");
  EXPECT_EQ(timetable(cues), "new@2.1");
  EXPECT_EQ(warnings.at(0).due, at(1.6));
  EXPECT_EQ(stage.audio[95'999], 0.1F);
  EXPECT_EQ(stage.audio[96'000], 0.2F);
}

TEST_P(Transitions, LeaveWhereTheRuleOrTheCommandSays) {
  start("from = 'a'\nleave = 'cue/door'\n[[transitions]]\nfrom = 'b'\nleave = 'exit'",
        "cues = [{name = 'x', at = '1s'}, {name = 'door', at = '1.3s'}]");
  stage.say_at(0.1, "state b");
  stage.say_at(2, "state a");
  stage.say_at(5.4, "state b --at now");
  stage.say_at(5.5, "state a --at 4n");
  stage.run_to(7);
  EXPECT_EQ(timetable(entries), "entry/a@0 entry/b@1.3 entry/a@5.3 entry/b@5.4 entry/a@5.9");
  EXPECT_EQ(timetable(marks).find("loop"), std::string::npos);
}

TEST_P(Transitions, EnterAtACueOrWhereTheyLastLeft) {
  start("to = 'a'\nenter = 'last_left'\n[[transitions]]\nto = 'b'\nenter = 'cue/drop'", "",
        "cues = [{name = 'drop', at = 'bar 2'}]");
  stage.say_at(0.1, "state b --at beat");
  stage.say_at(0.6, "state a --at beat");
  EXPECT_NEAR(stage.position().seconds, 2.1, 1e-9);
  stage.run_to(1.2);
  EXPECT_NEAR(stage.position().seconds, 0.7, 1e-9);
}

TEST_P(Transitions, CrossfadeAtEqualPowerOverBeats) {
  start("fade = '2beats'");
  stage.say_at(1, "state b");
  stage.run_to(3.1);
  EXPECT_NEAR(stage.sample_at(2), 0.1, 1e-6);
  EXPECT_NEAR(stage.sample_at(2.5), 0.3 * std::sqrt(0.5), 1e-6);
  EXPECT_EQ(stage.sample_at(3), 0.2F);
}

TEST_P(Transitions, GoOverABridge) {
  start("bridge = 'c'");
  stage.say_at(1, "state b");
  stage.run_to(5);
  EXPECT_EQ(timetable(entries), "entry/a@0 entry/c@2 entry/b@4");
}

TEST_P(Transitions, CrossABridgeOnceAndIgnoreAnotherNameForTheSameMusic) {
  start("bridge = 'c'\n[states]\ncalm = 'a'");
  stage.say_at(1, "state b");
  stage.say_at(2.5, "state a");
  stage.say_at(4.5, "state calm");
  stage.run_to(7);
  EXPECT_EQ(timetable(entries), "entry/a@0 entry/c@2 entry/a@4");
}

TEST_P(Transitions, ASecondStateReplacesOneThatHasNotBeenHeard) {
  start("");
  stage.say_at(0.5, "state b");
  stage.say_at(1, "state a");
  stage.say_at(2.5, "state b");
  stage.say_at(3, "state c");
  stage.run_to(5);
  EXPECT_EQ(timetable(entries), "entry/a@0 entry/c@4");
}

TEST_P(Transitions, PickupsAndTailsOverlapAtLoopsAndTransitions) {
  const std::string edges =
      "entry = '0.5s'\nexit = '2.5s'\ncues = [{name = 'pickup', at = '0.25s'}]";
  start("leave = 'exit'", edges, edges);
  stage.say_at(3, "state b");
  stage.run_to(6.2);
  EXPECT_EQ(timetable(marks), "entry/a@0.5 loop/a@2.5 exit/a@4.5 transition/b@4.5 entry/b@4.5");
  EXPECT_EQ(timetable(cues), "pickup@0.25 pickup@2.25 pickup@4.25");
  for (const auto& [frame, level] : {std::pair{95'999, 0.1},
                                     {96'000, 0.2},
                                     {191'999, 0.2},
                                     {192'000, 0.3},
                                     {287'999, 0.3},
                                     {288'000, 0.4}}) {
    EXPECT_NEAR(stage.audio[frame], level, 1e-6) << frame;
  }
}

TEST_P(Transitions, WaitForABoundaryThatLeavesRoomForThePickup) {
  start("", "", "entry = '0.5s'");
  stage.say_at(1.7, "state b");
  stage.run_to(5);
  EXPECT_EQ(timetable(entries), "entry/a@0 entry/b@4");
}

TEST_P(Transitions, WithNoticeATelegraphedAttackStillLandsAndTheNextGetsItsWindUp) {
  const Log& told = stage.watch("lead/900ms/cue/");
  start("notice = '900ms'", "cues = [{name = 'axe', at = '2.3s'}]",
        "cues = [{name = 'sword', at = '0s'}]");
  stage.say_at(1.5, "state b");
  stage.say_at(3.5, "state a");  // The sword has been telegraphed, so this comes after it.
  stage.run_to(7);
  EXPECT_EQ(timetable(entries), "entry/a@0 entry/b@4 entry/a@6");
  EXPECT_EQ(timetable(told), "axe@2.3 sword@4");
  EXPECT_FALSE(told.at(1).event.late);
}

TEST(Rules, TheMostSpecificWins) {
  Show show;
  for (const auto& [from, to] : {std::pair{"boss1", "calm"},
                                 {"*", "calm"},
                                 {"boss*", "*"},
                                 {"fight", "*"},
                                 {"boss2", "*"}}) {
    show.rules.push_back({from, to});
  }
  const auto chosen = [&](Side from, Side to) {
    return &show.rule_for(from, to) - show.rules.data();
  };
  EXPECT_EQ(chosen({"x", "", "x"}, {"y", "", "y"}), 0);
  EXPECT_EQ(chosen({"boss1", "", "fight"}, {"calm", "", "calm"}), 1);
  EXPECT_EQ(chosen({"boss2", "", "fight"}, {"calm", "", "calm"}), 2);
  EXPECT_EQ(chosen({"boss3", "", "x"}, {"y", "", "y"}), 3);
  EXPECT_EQ(chosen({"boss3", "", "fight"}, {"y", "", "y"}), 4);
  EXPECT_EQ(chosen({"boss2", "", "fight"}, {"y", "", "y"}), 5);
}

}  // namespace
}  // namespace beatd::test
