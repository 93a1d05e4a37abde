// Leads, revisions and quantized commands, at 48 kHz and 120 BPM.
#include "support/show_stage.hpp"

namespace beatd::test {
namespace {

class Future : public testing::TestWithParam<FrameCount> {
 protected:
  void play_with_cue_at(double seconds) {
    stage.load(silent(score_at(120, {cue("hit", seconds)})));
  }

  Stage stage{{.block = GetParam(), .declick = {}}};
};
INSTANTIATE_TEST_SUITE_P(Blocks, Future, testing::Values(64, 1024));

MATCHER_P3(Sent, revision, due, heard, "") {
  *result_listener << "revision " << int(arg.event.revision) << " at " << seconds_of(arg.due)
                   << " for " << seconds_of(arg.event.heard_at);
  return arg.event.revision == revision && std::abs(seconds_of(arg.due) - due) < 1e-6 &&
         std::abs(seconds_of(arg.event.heard_at) - heard) < 1e-6;
}

TEST_P(Future, AWarningReachesBackAcrossALoopPoint) {
  const Log& log = stage.watch("lead/800ms/cue/");
  stage.load(song(score_at(120, {cue("hit", 0.25)}), 192'000, frame_number), true);
  stage.run_to(5);
  ASSERT_THAT(log, ElementsAre(Sent(Revision::none, 0, 0.25), Sent(Revision::none, 3.45, 4.25)));
  EXPECT_TRUE(log[0].event.late);
  EXPECT_FALSE(log[1].event.late);
}

TEST_P(Future, ALeadIsRealTimeAtAnySpeed) {
  const Log& log = stage.watch("lead/800ms/cue/");
  play_with_cue_at(10);
  stage.say("speed 2");
  stage.run_to(6);
  EXPECT_THAT(log, ElementsAre(Sent(Revision::none, 8.4 / 2, 5)));
}

TEST_P(Future, AChangeOfSpeedRetimes) {
  const Log& log = stage.watch("lead/800ms/cue/");
  play_with_cue_at(10);
  stage.say_at(9.5, "speed 2");
  stage.run_to(11);
  EXPECT_THAT(log, ElementsAre(Sent(Revision::none, 9.2, 10), Sent(Revision::retimed, 9.5, 9.75)));
}

TEST_P(Future, SeekingPastCancels) {
  const Log& log = stage.watch("lead/800ms/cue/");
  play_with_cue_at(10);
  stage.say_at(9.5, "seek 11s");
  stage.run_to(11);
  EXPECT_THAT(log, ElementsAre(Sent(Revision::none, 9.2, 10), Sent(Revision::cancelled, 9.5, 10)));
}

TEST_P(Future, APauseHoldsAndResumingRetimesTheSameEvent) {
  const Log& log = stage.watch("lead/900ms/cue/");
  play_with_cue_at(10);
  stage.say_at(9.5, "pause");
  stage.say_at(60, "resume");
  stage.run_to(62);
  ASSERT_THAT(log, ElementsAre(Sent(Revision::none, 9.1, 10), Sent(Revision::held, 9.5, 10),
                               Sent(Revision::retimed, 60, 60.5)));
  EXPECT_EQ(log[0].event.id, log[2].event.id);
}

TEST_P(Future, SlowingRightDownDoesNotCancelALongLead) {
  const Log& log = stage.watch("lead/10s/cue/main/hit/");
  stage.load(silent(score_at(120, {cue("hit", 1)})));
  stage.say("batch 'loop 0s 39s' 'seek 2s' 'speed 4'");
  stage.say_at(0.25, "speed 0.25");
  stage.run_to(5);
  EXPECT_THAT(log,
              ElementsAre(Sent(Revision::none, 0, 9.5), Sent(Revision::retimed, 0.25, 148.25)));
}

TEST_P(Future, LeadsInBeatsFollowTheTempoAndNegativeLeadsComeAfter) {
  const Log& before = stage.watch("lead/2beats/cue/");
  const Log& after = stage.watch("lead/-300ms/cue/");
  const Log& beat_after = stage.watch("lead/-1beat/cue/");
  Score score = score_at(120, {cue("hit", 3)});
  score.tempo->change({4}, 60);
  stage.load(silent(score));
  stage.run_to(5);
  EXPECT_THAT(before, ElementsAre(Sent(Revision::none, 1.5, 3)));
  EXPECT_THAT(after, ElementsAre(Sent(Revision::none, 3.3, 3)));
  EXPECT_THAT(beat_after, ElementsAre(Sent(Revision::none, 4, 3)));
}

TEST_P(Future, JoiningReplaysNothingEvenWhenThePlanThenChanges) {
  stage.load(silent(score_at(120)));
  stage.run_to(2.1);
  const Log& log = stage.watch("lead/600ms/beat/");
  stage.say_at(2.2, "gain 0.5");
  stage.run_to(3);
  EXPECT_THAT(frames_of(log), ElementsAre(144'000, 168'000));
}

TEST_P(Future, ACountInGivesTheFirstCueItsFullLead) {
  const Log& log = stage.watch("lead/900ms/cue/");
  stage.give(
      {.steps = {{action::Load{show_of(silent(score_at(120, {cue("hit", 0)})))}}}, .delay = 1s});
  stage.run_to(2);
  ASSERT_THAT(log, ElementsAre(Sent(Revision::none, 0.1, 1)));
  EXPECT_FALSE(log[0].event.late);
}

TEST_P(Future, TheReceiptSaysWhereAQuantizedCommandLands) {
  play_with_cue_at(3.3);
  stage.run_to(1.1);
  for (const auto* when : {"--at beat", "--at bar", "--at 8t", "--at 2bars", "--at cue/hit",
                           "--at beat --after 1s", "--at-ns 1234000000"}) {
    stage.say(std::string("gain 0.5 ") + when);
  }
  stage.run_to(1.2);
  std::vector<FrameCount> frames;
  frames.reserve(stage.receipts.size());
  for (const Receipt& receipt : stage.receipts) {
    frames.push_back(receipt.frame.value().index);
  }
  EXPECT_THAT(frames, ElementsAre(0, 72'000, 96'000, 56'000, 192'000, 158'400, 120'000, 59'232));
}

TEST_P(Future, ABatchLandsOnOneFrameOrNotAtAll) {
  const Log& changes = stage.watch("transport/");
  const Log& bars = stage.watch("bar/");
  play_with_cue_at(1);
  stage.say_at(0.1, "batch 'speed 2' 'seek cue nothing'");
  stage.say_at(0.3, "batch 'speed 2' 'seek bar 9' --at bar");
  stage.run_to(3.1);
  EXPECT_THAT(stage.errors, ElementsAre(HasSubstr("no cue named 'nothing'")));
  EXPECT_EQ(timetable(changes), "state@0 play@0 waiting@0.3 landed@2 speed@2 seek@2");
  ASSERT_THAT(frames_of(bars), ElementsAre(0, 96'000, 144'000));
  EXPECT_EQ(bars[1].event.position.bar, 9);
}

TEST_P(Future, APendingCommandCanBeCancelledUntilItLands) {
  play_with_cue_at(1);
  stage.say_at(0.1, "pause --at bar");
  stage.say_at(1, "cancel 2");
  stage.say_at(3, "cancel 2");
  stage.run_to(4);
  EXPECT_EQ(stage.position().seconds, 4);
  EXPECT_THAT(stage.errors, ElementsAre(HasSubstr("not waiting")));
}

TEST_P(Future, APendingCommandWaitsThroughAPauseAndFollowsASeek) {
  const Log& stops = stage.watch("transport/");
  play_with_cue_at(1);
  stage.say_at(0.5, "pause");
  stage.say_at(1, "stop --at bar");
  stage.say_at(2, "seek 5s");
  stage.say_at(3, "resume");
  stage.run_to(5);
  EXPECT_FALSE(stage.receipts.at(2).frame);
  EXPECT_EQ(stops.back().event.name, "stop");
  EXPECT_EQ(stops.back().event.frame.index, 192'000);
}

TEST_P(Future, WhatAPendingCommandBringsIsHeldAndRetimedLikeAnythingElse) {
  const Log& log = stage.watch("lead/900ms/cue/");
  stage.load(silent(score_at(120, {cue("hit", 8.1)})));
  stage.say_at(0.1, "seek 8s --at bar");
  stage.say_at(1.5, "pause");
  stage.say_at(2, "resume");
  stage.say_at(2.1, "speed 0.5");
  stage.run_to(4);
  EXPECT_THAT(log, ElementsAre(Sent(Revision::none, 1.2, 2.1), Sent(Revision::held, 1.5, 2.1),
                               Sent(Revision::retimed, 2, 2.6), Sent(Revision::retimed, 2.1, 3.1)));
}

TEST_P(Future, ACommandOnTheVeryFrameOfAnEventRevisesIt) {
  const Log& log = stage.watch("lead/350ms/cue/");
  play_with_cue_at(1);
  stage.say_at(1, "stop");
  stage.run_to(2);
  EXPECT_THAT(log, ElementsAre(Sent(Revision::none, 0.65, 1), Sent(Revision::cancelled, 1, 1)));
}

TEST_P(Future, ACommandOnALoopSeamBeginsNoNewPass) {
  for (int bpm = 130; bpm < 140; ++bpm) {
    Stage own;
    const Log& passes = own.watch("segment/main/loop/");
    own.load(song(score_at(bpm), 352'800, [](FrameCount) { return 0.0F; }, {44'100}));
    own.say("batch 'loop bar 2 to bar 3' 'seek bar 2 beat 4'");
    own.say("stop --at bar");
    own.run_to(1);
    EXPECT_THAT(passes, IsEmpty()) << bpm;
    EXPECT_EQ(own.position().state, PlayState::stopped);
  }
}

TEST_P(Future, ABoundaryThatNeverComesIsRefused) {
  play_with_cue_at(1);
  stage.say_at(2, "pause --at cue");
  stage.say("pause --at bar --on drums");
  stage.run_to(3);
  EXPECT_THAT(stage.errors, ElementsAre(HasSubstr("reaches no cue"), HasSubstr("no player")));
}

TEST_P(Future, APlayerCanStartOnTheGridOfAnother) {
  const Log& beats = stage.watch("beat/lights/");
  play_with_cue_at(1);
  stage.say_at(0.7, "load --bpm 60 --player lights --at bar --on main");
  stage.run_to(3.1);
  EXPECT_THAT(frames_of(beats), ElementsAre(96'000, 144'000));
}

}  // namespace
}  // namespace beatd::test
