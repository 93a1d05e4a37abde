#include <numbers>

#include "support/stage.hpp"

namespace beatd::test {
namespace {

/// At half of full scale, out of reach of the limiter.
auto sine(double hertz, int rate = 48'000) {
  return [=](FrameCount frame) {
    return static_cast<float>(
        0.5 * std::sin(2 * std::numbers::pi * hertz * static_cast<double>(frame) / rate));
  };
}

double largest_step(const std::vector<float>& audio) {
  double largest = 0;
  for (std::size_t i = 1; i < audio.size(); ++i) {
    largest = std::max<double>(largest, std::abs(audio[i] - audio[i - 1]));
  }
  return largest;
}

/// What is left, in dB of the sine, when the ideal output is taken away.
double residue_db(int source_rate, double speed, double hertz, bool passes) {
  Stage stage;
  stage.load(song(score_at(120), source_rate * 2LL, sine(hertz, source_rate), {source_rate}));
  stage.say(fmt::format("speed {}", speed));
  stage.run_to(0.1);
  double power = 0;
  const auto ideal = sine(hertz * speed);
  for (FrameCount frame = 1600; frame < 4800; ++frame) {
    power += std::pow(stage.audio[frame] - (passes ? ideal(frame) : 0.0), 2) / 3200;
  }
  return 10 * std::log10(power * 8);
}

TEST(Resampling, KeepsNoiseAndAliasesBelow100Decibels) {
  for (const int rate : {8'000, 44'100, 48'000, 192'000}) {
    for (const double speed : {0.25, 0.93, 1.0, 1.1, 2.0, 4.0}) {
      const double limit = std::min(rate / 2.0, 24'000 / speed);
      for (const double part : {0.03, 0.4, 0.8}) {
        EXPECT_LT(residue_db(rate, speed, limit * part, true), -100) << rate << " " << speed;
      }
      for (const double part : {1.001, 1.05, 1.9}) {
        if (limit * part < rate / 2.0) {
          EXPECT_LT(residue_db(rate, speed, limit * part, false), -100) << rate << " " << speed;
        }
      }
    }
  }
}

TEST(Playback, IsBitExactAtEqualRatesThroughLoopsSeeksAndPauses) {
  Stage stage;
  stage.load(song(score_at(130), 100'000, frame_number), true);
  stage.say_at(3, "pause");
  stage.say_at(3.5, "resume");
  stage.say_at(4, "seek bar 1 beat 2");
  stage.run_to(4.5);
  for (FrameCount frame = 0; frame < 216'000; ++frame) {
    const FrameCount source = frame < 144'000   ? frame
                              : frame < 168'000 ? 0
                              : frame < 192'000 ? frame - 24'000
                                                : frame - 192'000 + 22'153;
    ASSERT_EQ(stage.audio[frame], frame_number(source % 100'000)) << frame;
  }
}

TEST(Playback, AResampledLoopHasNoSeam) {
  Stage stage;
  stage.load(song(score_at(120), 44'100, sine(1000, 44'100), {44'100}));
  stage.say("loop 200ms 300ms");
  stage.run_to(1);
  for (FrameCount frame = 500; frame < 48'000; ++frame) {
    ASSERT_NEAR(stage.audio[frame], sine(1000)(frame), 5e-6) << frame;
  }
}

TEST(Playback, NoCommandClicks) {
  const auto play = [](Nanoseconds declick) {
    Stage stage({.declick = declick});
    stage.load(song(score_at(120), 480'000, sine(100)));
    double time = 0.0025;
    for (const auto* command : {"pause", "resume", "seek 3.0075s", "gain 0.1", "gain 1", "pause",
                                "seek 1.0025s", "resume", "stop", "play", "load --bpm 90"}) {
      stage.say_at(time += 0.1, command);
    }
    // Quicker than the fades themselves.
    stage.load(song(score_at(120), 480'000, sine(100)));
    for (const auto* command : {"seek 2.0025s", "pause", "resume", "seek 4.0075s", "stop"}) {
      stage.say_at(time += 0.002, command);
    }
    stage.run_to(time + 0.1);
    return largest_step(stage.audio);
  };
  EXPECT_LT(play(5ms), 0.015);  // The sine itself moves by 0.0065.
  EXPECT_GT(play(0ms), 0.45);
}

TEST(Playback, TheStartOfAFileIsNotFaded) {
  Stage stage(VirtualDevice::Options{});
  stage.give({.steps = {{action::Load{.show = show_of(song(score_at(120), 9600, clicks_every(1))),
                                      .paused = true}}}});
  stage.say_at(0.1, "resume");
  stage.say_at(0.5, "play");
  stage.run_to(0.6);
  EXPECT_EQ(stage.audio[4800], 1);
  EXPECT_EQ(stage.audio[24'000], 1);
}

TEST(Playback, EndsAndCanBePlayedAgain) {
  Stage stage;
  const Log& marks = stage.watch("segment/main/end/");
  const Log& beats = stage.watch("beat/");
  stage.load(song(score_at(120), 48'000, frame_number));
  stage.run_to(2);
  EXPECT_EQ(stage.position().state, PlayState::stopped);
  EXPECT_THAT(frames_of(marks), ElementsAre(48'000));
  stage.say("play");
  stage.run_to(2.1);
  EXPECT_THAT(frames_of(beats), ElementsAre(0, 24'000, 96'000));
  EXPECT_NE(beats[0].event.id, beats[2].event.id);
}

TEST(Playback, BadCommandsAreRefusedAndTheMusicGoesOn) {
  Stage stage;
  stage.load(song({}, 96'000, frame_number));
  stage.run_to(0.5);
  for (const auto* command : {"seek 2s", "seek -1s", "seek bar 2", "speed 4.1", "gain 99",
                              "loop 1s 1.01s", "loop 1s 9s", "pause --player drums"}) {
    stage.say(command);
  }
  stage.run_to(1);
  EXPECT_THAT(stage.errors,
              ElementsAre(HasSubstr("ends at 0:02.000"), HasSubstr("before the start"),
                          HasSubstr("--bpm"), HasSubstr("0.25 to 4"), HasSubstr("0 to 16"),
                          HasSubstr("50ms"), HasSubstr("within the song"), HasSubstr("no player")));
  EXPECT_EQ(stage.audio[47'999], frame_number(47'999));
}

TEST(Playback, AJumpWaitsForItsAudioWhileTheMusicGoesOn) {
  const auto audio = std::make_shared<Synthetic>(SampleRate{}, 4'800'000, frame_number);
  audio->decoded = 480'000;
  Stage stage;
  stage.load(song(score_at(120), audio));
  stage.say_at(0.5, "seek 60s");
  stage.say_at(0.6, "seek 50s");
  stage.say_at(0.7, "speed 1");
  stage.run_to(1);
  EXPECT_EQ(stage.receipts.size(), 2);
  EXPECT_EQ(stage.position().seconds, 1);
  audio->decoded = 4'800'000;
  stage.run_to(1.5);
  EXPECT_EQ(stage.audio[48'000], frame_number(2'400'000));
  EXPECT_EQ(stage.device().starved_blocks(), 0);
}

TEST(Playback, CommandsKeepTheirPlaceBehindALoadThatWaits) {
  const auto audio = std::make_shared<Synthetic>(SampleRate{}, 480'000, frame_number);
  audio->decoded = 0;
  Stage stage;
  stage.load(song(score_at(120), audio));
  stage.say("seek 5s");
  stage.run_to(0.5);
  audio->decoded = 480'000;
  stage.run_to(1);
  EXPECT_THAT(stage.errors, IsEmpty());
  EXPECT_EQ(stage.position().seconds, 5.5);
}

TEST(Playback, AResumeDoesNotPassAJumpThatWaitsNorStartBeforeItsAudio) {
  const auto audio = std::make_shared<Synthetic>(SampleRate{}, 4'800'000, frame_number);
  audio->decoded = 480'000;
  for (const char* before : {"pause", "resume"}) {
    Stage stage;
    stage.load(song(score_at(120), audio));
    stage.say(before);
    stage.say("seek 60s");
    stage.say("pause");
    stage.say("resume");
    stage.run_to(1);
    EXPECT_EQ(stage.position().state, PlayState::paused) << before;
    audio->decoded = 4'800'000;
    stage.run_to(1.5);
    EXPECT_EQ(stage.audio[48'000], frame_number(2'880'000)) << before;
    EXPECT_EQ(stage.device().starved_blocks(), 0);
    audio->decoded = 480'000;
  }
}

TEST(Playback, PlayAfterALongStopWaitsForItsAudio) {
  const auto audio = std::make_shared<Synthetic>(SampleRate{}, 480'000, frame_number);
  Stage stage;
  stage.load(song(score_at(120), audio));
  stage.say_at(3, "stop");
  stage.run_to(6);
  audio->decoded = 0;
  stage.say_at(6, "play");
  stage.run_to(6.5);
  audio->decoded = 480'000;
  stage.run_to(7);
  EXPECT_EQ(stage.audio[312'001], frame_number(1));
  EXPECT_EQ(stage.device().starved_blocks(), 0);
}

TEST(Playback, KeepsLeftAndRightApartThroughLoopsResamplingAndFades) {
  Stage stage(VirtualDevice::Options{});
  stage.load(song(score_at(120), 44'100, sine(440, 44'100), {44'100}), true);
  stage.say_at(1.2, "speed 1.3 --over 200ms");
  stage.say_at(1.5, "seek 0.1s");
  stage.say_at(1.7, "gain 8");
  stage.run_to(2);
  stage.load(song(score_at(120), 48'000, frame_number));
  stage.say("batch 'gain 1' 'speed 1'");
  stage.run_to(3);
  EXPECT_NEAR(stage.audio[30], sine(440)(30), 1e-3);
  for (std::size_t frame = 0; frame < stage.audio.size(); ++frame) {
    ASSERT_EQ(stage.right[frame], -stage.audio[frame]) << frame;
  }
}

TEST(Playback, AProvisionalLengthIsCorrected) {
  auto guessed = std::make_shared<Segment>(*song(score_at(120), 48'000, frame_number));
  guessed->length = kForever;
  Stage stage;
  stage.load(guessed, true);
  stage.run_to(1.1);
  EXPECT_EQ(stage.audio[48'100], frame_number(100));
}

TEST(Playback, TheMetronomeStartsOnEachBeat) {
  Stage stage;
  stage.device().engine().set_click(true);
  stage.load(silent(score_at(130)));
  stage.run_to(5);
  EXPECT_EQ(stage.audio[221'537], 0);
  EXPECT_EQ(stage.audio[221'538], 0.5);
}

TEST(Engine, PlansAgainAtOnceWhenACallbackHasOvertakenIt) {
  Renderer renderer;
  std::vector<std::uint64_t> announced;
  Engine engine(renderer, {},
                {.on_plan = [&](const auto& plan) { announced.push_back(plan->version); }});
  std::vector<float> block(512);
  // The callback begins a block between the engine's look at the frame and its offer.
  const auto audio = std::make_shared<Synthetic>(SampleRate{}, 48'000, [&](FrameCount frame) {
    if (frame == 0 && renderer.next_frame() == Frame{}) {
      renderer.render(block, {});
    }
    return 1.0F;
  });
  std::optional<Frame> landed;
  engine.submit({.steps = {{action::Load{show_of(song(score_at(120), audio))}}}},
                [&](const Outcome& outcome) { landed = std::get<Receipt>(outcome).frame; });
  engine.propose();
  renderer.render(block, {});
  engine.collect();
  EXPECT_THAT(announced, ElementsAre(1));
  EXPECT_EQ(landed, Frame{256});
  EXPECT_EQ(block.front(), 1.0F);
}

TEST(Renderer, RefusesAMixWhoseFirstChangeHasBeenRendered) {
  Renderer renderer;
  std::vector<float> block(512);
  Mix mix;
  mix.plan = Conductor({}, 0).plan();
  mix.first_changed = Frame{255};
  renderer.render(block, {});
  renderer.offer(mix);
  renderer.render(block, {});
  EXPECT_EQ(renderer.verdict(), false);
  mix.first_changed = Frame{512};
  renderer.offer(mix);
  renderer.stand_in();
  EXPECT_EQ(renderer.verdict(), true);
}

TEST(Loader, HoldsOnlyWhatIsNearHoweverLongTheSong) {
  Conductor conductor({}, 0);
  conductor.submit(
      {.steps = {{action::Load{show_of(song(score_at(120), 48'000LL * 72'000, frame_number))}}}});
  const Frame late{48'000LL * 36'000};
  conductor.advance(late);
  const Plan& plan = *conductor.plan();
  const auto blocks = blocks_needed(plan, plan.players[0], late, late + 96'000);
  EXPECT_THAT(blocks.size(), testing::AllOf(testing::Ge(12), testing::Le(14)));
}

}  // namespace
}  // namespace beatd::test
