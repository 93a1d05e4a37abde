// Faults that are common in beat systems. Unless a test says otherwise: 48 kHz, 120 BPM, 4/4.
#include "support/stage.hpp"

namespace beatd::test {
namespace {

class Spine : public testing::TestWithParam<FrameCount> {
 protected:
  Stage stage{{.block = GetParam(), .declick = {}}};
  const Log& beats = stage.watch("beat/");
  const Log& bars = stage.watch("bar/");
  const Log& cues = stage.watch("cue/");
};
INSTANTIATE_TEST_SUITE_P(Blocks, Spine, testing::Values(64, 441, 1024));

/// The events around a frame that is too far off to render up to.
Log events_near(const std::shared_ptr<const Segment>& segment, const std::vector<Step>& steps,
                std::string_view topic, Frame frame) {
  Conductor conductor({}, 0);
  conductor.submit({.steps = {{action::Load{show_of(segment)}}}});
  conductor.submit({.steps = steps});
  conductor.advance(frame - 5000);
  const Plan& plan = *conductor.plan();
  const Selector selector = words::parse_selector(topic);
  Log log;
  for (const Scheduled& event : events_between(plan, selector, frame - 5000, frame + 5000)) {
    log.push_back({describe(plan, ClockMap::ideal({}), selector, event), {}});
  }
  return log;
}

TEST_P(Spine, ALoopNeitherDoublesNorLosesABeat) {
  stage.load(song(score_at(120, {cue("top", 0)}), 288'000, clicks_every(24'000)), true);
  stage.run_to(60);
  EXPECT_EQ(beats.size(), 120);
  EXPECT_EQ(bars.size(), 30);
  EXPECT_EQ(cues.size(), 10);
  for (const Log* log : {&beats, &bars, &cues}) {
    EXPECT_EQ(std::ranges::count(frames_of(*log), 288'000), 1);
  }
  EXPECT_EQ(beats.back().event.position.beat_index, 11);
  EXPECT_EQ(beats.back().event.position.elapsed_beats, 119);
  EXPECT_EQ(beats.back().event.position.loop_index, 9);
}

TEST(SpineLoops, ACueOnTheEndOfALoopNeverFires) {
  for (int bpm = 60; bpm <= 240; ++bpm) {
    const double bar = 240.0 / bpm;
    const auto segment = song(score_at(bpm, {cue("end", bar), cue("inside", bar - 0.002)}),
                              std::llround(bar * 48'000), clicks_every(1));
    const Log fired =
        events_near(segment, {{action::Loop{}}}, "cue/", {std::llround(bar * 48'000)});
    ASSERT_EQ(fired.size(), 1) << bpm;
    EXPECT_EQ(fired[0].event.name, "inside");
  }
}

TEST_P(Spine, TheFirstEventAfterPlayOrASeekIsSentOnce) {
  stage.load(song(score_at(120), 480'000, frame_number));
  stage.say_at(0.1, "seek 2s");
  stage.say_at(0.2, fmt::format("seek {}s", 96'001 / 48'000.0));
  stage.run_to(0.8);
  ASSERT_THAT(frames_of(beats), ElementsAre(0, 4800, 9600 + 23'999));
  EXPECT_EQ(beats[1].event.position.beat_index, 4);
  EXPECT_EQ(beats[2].event.position.beat_index, 5);
}

TEST(SpineDrift, BeatsComeFromTheMapNotFromAddedLengths) {
  for (const auto& [beat, frame] : {std::pair{1300, 28'800'000LL}, {195'000, 4'320'000'000LL}}) {
    const Log near = events_near(silent(score_at(130)), {}, "beat/", Frame{frame});
    ASSERT_THAT(frames_of(near), ElementsAre(frame));
    EXPECT_EQ(near[0].event.position.beat_index, beat);
  }
}

TEST(SpineDrift, TheDownbeatFollowsTheAudioOfALoop) {
  for (const FrameCount length : {364'990, 364'991}) {
    const Log near = events_near(song(score_at(126.25), length, frame_number), {{action::Loop{}}},
                                 "beat/", Frame{101 * length});
    ASSERT_THAT(frames_of(near), ElementsAre(101 * length));
    EXPECT_EQ(near[0].event.position.beat_index, 0);
    EXPECT_EQ(near[0].event.position.elapsed_beats, 101 * 16);
  }
}

TEST_P(Spine, ALoopOneFrameTooLongStillHasSixteenBeats) {
  stage.load(song(score_at(126.25), 364'991, frame_number), true);
  stage.device().run_to(Frame{3 * 364'991LL});
  EXPECT_EQ(beats.size(), 48);
}

TEST_P(Spine, ASeekToABarBetweenSamplesGivesItsDownbeatOnce) {
  stage.load(song(score_at(130), 480'000, frame_number));
  stage.say_at(0.1, "seek bar 2");
  stage.run_to(0.3);
  ASSERT_THAT(frames_of(bars), ElementsAre(0, 4800));
  EXPECT_EQ(bars[1].event.position.bar, 2);
}

TEST_P(Spine, ASeekWhilePausedMovesTheAudioToo) {
  stage.load(song(score_at(120), 960'000, frame_number));
  stage.say_at(1, "pause");
  stage.say_at(1.5, "seek 10s");
  stage.run_to(2);
  EXPECT_EQ(stage.position().seconds, 10);
  EXPECT_EQ(stage.position().state, PlayState::paused);
  stage.say("resume");
  stage.run_to(2.1);
  EXPECT_EQ(stage.audio[95'999], 0);
  EXPECT_EQ(stage.audio[96'000], frame_number(480'000));
}

TEST(SpineLatency, LatencyIsScaledBySpeed) {
  for (const auto& [speed, heard] : {std::pair{1.0, 9.85}, {1.5, 9.775}}) {
    Stage stage;
    stage.load(silent(score_at(120)));
    stage.say(fmt::format("speed {}", speed));
    stage.run_to(10 / speed);
    AudioClock clock({}, 150ms, {});
    clock.observe({.first = {}, .frames = 512, .woke_at = {}, .dac_lead = 150ms});
    const ExactFrame frame = clock.map().frame_at(at(10 / speed));
    EXPECT_NEAR(position_at(stage.timeline().plan->players[0], frame).seconds, heard, 1e-6);
  }
}

TEST(SpineDrift, SoundAndEventStayTogetherAtAnotherSpeed) {
  const auto segment =
      song(score_at(120, {cue("click", 495)}), 24'000'000, clicks_every(495 * 48'000LL));
  const Frame expected{21'600'000};
  EXPECT_THAT(frames_of(events_near(segment, {{action::Speed{1.1}}}, "cue/", expected)),
              ElementsAre(expected.index));

  Conductor conductor({}, 0);
  conductor.submit({.steps = {{action::Load{show_of(segment)}}, {action::Speed{1.1}}}});
  conductor.advance(expected - 500);
  const Plan& plan = *conductor.plan();
  const BlockSet blocks = blocks_for(plan, expected - 500, expected + 500);
  std::vector<float> stereo(2000);
  Mixer().mix(plan, blocks, expected - 500, stereo);
  EXPECT_EQ(std::ranges::max_element(stereo) - stereo.begin(), 1000);
}

TEST(SpineLatency, AChangeMovesLaterStampsAndNoBeatRepeatsOrVanishes) {
  for (const auto& [before, after] : {std::pair{30ms, 200ms}, {200ms, 30ms}}) {
    for (const double change_at : {2.01, 2.1, 2.25, 2.6}) {
      Stage stage;
      stage.load(silent(score_at(120)));
      stage.run_to(0.1);
      AudioClock clock({}, 0ms, before);
      clock.observe({});
      Dispatcher dispatcher(Selector::all(EventKind::beat), {}, {});
      Log log;
      for (int ms = 0; ms < 4900; ++ms) {
        if (ms == std::lround(change_at * 1000)) {
          clock.set_extra_latency(after, at(change_at));
        }
        const Log due = dispatcher.poll({stage.timeline().plan, clock.map()}, at(ms / 1000.0));
        log.insert(log.end(), due.begin(), due.end());
      }
      EXPECT_EQ(clock.map().jumps, 1);
      ASSERT_EQ(log.size(), 10);
      for (int beat = 0; beat < 10; ++beat) {
        const bool moved = beat * 0.5 + to_seconds(before) > change_at;
        EXPECT_NEAR(seconds_of(log[beat].event.heard_at),
                    beat * 0.5 + to_seconds(moved ? after : before), 1e-6);
      }
    }
  }
}

TEST_P(Spine, SevenEightIsTwoTwoThree) {
  stage.load(silent(score_at(120, {}, words::parse_meter("7/8"))));
  stage.run_to(1.8);
  EXPECT_THAT(frames_of(beats), ElementsAre(0, 24'000, 48'000, 84'000));
  EXPECT_THAT(frames_of(bars), ElementsAre(0, 84'000));
}

TEST_P(Spine, SixEightHasTwoBeats) {
  stage.load(silent(score_at(words::parse_bpm("4d=60"), {}, Meter{6, 8})));
  stage.run_to(2.1);
  EXPECT_THAT(frames_of(beats), ElementsAre(0, 48'000, 96'000));
  EXPECT_THAT(frames_of(bars), ElementsAre(0, 96'000));
}

TEST_P(Spine, ATempoRampStaysInSync) {
  Score score = score_at(120);
  score.tempo->change({16}, 180, true);
  stage.load(silent(score));
  stage.run_to(7);
  EXPECT_EQ(beats[8].event.frame.index, 171'374);
  EXPECT_EQ(beats[16].event.frame.index, 311'397);
  EXPECT_NEAR(beats[8].event.position.bpm, 150, 1e-6);
}

TEST_P(Spine, SeekingIntoASpanStartsItAndSeekingOutEndsIt) {
  const Log& ends = stage.watch("cue_end/");
  stage.load(silent(score_at(120, {cue("span", 8, 8), cue("point", 9)})));
  stage.say_at(1, "seek 12s");
  stage.say_at(2, "seek 20s");
  stage.run_to(3);
  ASSERT_THAT(frames_of(cues), ElementsAre(48'000));
  EXPECT_EQ(cues[0].event.name, "span");
  EXPECT_TRUE(cues[0].event.late);
  EXPECT_THAT(frames_of(ends), ElementsAre(96'000));
}

}  // namespace
}  // namespace beatd::test
