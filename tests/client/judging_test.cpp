#include "client/rig.hpp"

namespace beatd::test {
namespace {

class Judging : public Rig {
 protected:
  Judging() { stage.load(silent(score_at(120, {cue("parry", 1.2)}))); }

  Judgement press(double seconds, std::string_view topic = "beat/main/") {
    return follower->judge(local(seconds), words::parse_selector(topic), default_windows()).value();
  }
};

TEST_F(Judging, ADelayLongerThanABeatStillFindsTheRightBeat) {
  latency = 650ms;
  run_to(2.7);
  EXPECT_EQ(press(2.66).target.position.beat_index, 4);
  EXPECT_NEAR(press(2.66).error_ms(), 10, 1e-3);
}

TEST_F(Judging, GoesByTheStampEvenIfALoopAndASpeedChangeCameBetween) {
  stage.say("loop 0s 2.05s");
  run_to(2.07);
  stage.say("speed 3");
  run_to(2.1);
  const Judgement judgement = press(2.012);
  EXPECT_EQ(judgement.target.position.beat_index, 4);
  EXPECT_NEAR(judgement.error_ms(), 12, 1e-3);
  EXPECT_EQ(judgement.window, "perfect");
}

TEST_F(Judging, ErrorsAreRealTimeAndTheNarrowestWindowWins) {
  stage.say("speed 2");
  run_to(1);
  EXPECT_NEAR(press(0.55, "cue/main/parry/").error_ms(), -50, 1e-3);
  EXPECT_EQ(press(0.55, "cue/main/parry/").window, "good");
  EXPECT_EQ(press(0.75, "cue/main/parry/").window, "miss");
  EXPECT_FALSE(follower->judge(local(1), words::parse_selector("cue/main/axe/"), {}));
}

TEST_F(Judging, ALaneTakesEachTargetOnceAndReportsThoseThatPassUnhit) {
  run_to(0.3);
  std::vector<std::int64_t> missed;
  Lane lane(follower, Selector{},
            {.on_miss = [&](const Event& target) { missed.push_back(target.index); }});
  run_to(0.65);
  EXPECT_TRUE(lane.judge(local(0.57))->hit);
  EXPECT_FALSE(lane.judge(local(0.58))->hit);
  run_to(1.5);
  EXPECT_TRUE(lane.judge(local(1.49))->hit);
  run_to(2.3);
  EXPECT_THAT(missed, ElementsAre(2, 4));
}

TEST_F(Judging, WorksTheSameAsAQuery) {
  run_to(2.1);
  v1::JudgeQuery query;
  query.set_at_ns(2'012'000'000);
  const v1::Judgement first = answer(query, stage.timeline(), at(2.1));
  EXPECT_NEAR(first.error_ms(), 12, 1e-3);
  query.add_already_hit(first.target().id());
  EXPECT_EQ(answer(query, stage.timeline(), at(2.1)).window(), "miss");
  EXPECT_THAT(error_of([&] { answer(query, stage.timeline(), at(60)); }), HasSubstr("within 20 s"));
}

TEST(Calibrating, LeavesOutStraysAndRefusesNoise) {
  std::vector<Nanoseconds> taps{40ms, 50ms, 60ms, 45ms, 55ms, 50ms, -200ms, 48ms, 52ms};
  EXPECT_NEAR(to_seconds(calibrate(taps).offset), 0.05, 1e-6);
  EXPECT_EQ(calibrate(taps).taps_used, 8);
  taps = {-240ms, 200ms, -100ms, 130ms, 0ms, -180ms, 60ms, 240ms};
  EXPECT_THAT(error_of([&] { calibrate(taps); }), HasSubstr("too uneven"));
  taps.resize(3);
  EXPECT_THAT(error_of([&] { calibrate(taps); }), HasSubstr("at least 8"));
}

}  // namespace
}  // namespace beatd::test
