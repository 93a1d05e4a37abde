// Seeded properties of random command sequences.
#include <map>
#include <set>

#include "support/random_commands.hpp"
#include "support/stage.hpp"

namespace beatd::test {
namespace {

/// 8 s at 44.1 kHz and 120 BPM, with a click on each beat.
std::shared_ptr<const Segment> click_track() {
  return song(score_at(120, {cue("a", 0), cue("span", 1.3, 3), cue("b", 7.9)}), 352'800,
              clicks_every(22'050), {44'100});
}

/// The frames that stand above all others within 300 frames. Even at speed 4 a click reaches 0.15.
std::vector<FrameCount> peaks(const std::vector<float>& audio) {
  std::vector<FrameCount> found;
  for (auto sample = audio.begin(); sample != audio.end(); ++sample) {
    if (*sample > 0.1F &&
        std::max_element(sample - std::min<FrameCount>(300, sample - audio.begin()),
                         sample + std::min<FrameCount>(300, audio.end() - sample)) == sample) {
      found.push_back(sample - audio.begin());
    }
  }
  return found;
}

bool any_within(const std::vector<FrameCount>& frames, FrameCount frame, FrameCount reach) {
  const auto near = std::ranges::lower_bound(frames, frame - reach);
  return near != frames.end() && *near <= frame + reach;
}

class SoundAndEvents : public testing::TestWithParam<FrameCount> {};
INSTANTIATE_TEST_SUITE_P(Blocks, SoundAndEvents, testing::Values(64, 441, 1024));

TEST_P(SoundAndEvents, EachClickIsWithinAFrameOfItsBeatThroughPausesAndSpeedChanges) {
  Stage stage({.block = GetParam(), .declick = {}});
  const Log& beats = stage.watch("beat/");
  RandomCommands random(static_cast<unsigned>(GetParam()));
  stage.load(click_track(), true);
  double time = 0;
  for (int count = 0; count < 200; ++count) {
    stage.say_at(time += random.between(0.01, 0.4), random.pause_or_speed());
  }
  stage.run_to(time + 0.1);

  const auto clicks = peaks(stage.audio);
  ASSERT_GT(beats.size(), 40);
  ASSERT_EQ(clicks.size(), beats.size());
  for (std::size_t beat = 0; beat < beats.size(); ++beat) {
    EXPECT_LE(std::abs(clicks[beat] - beats[beat].event.frame.index), 1);
    EXPECT_EQ(beats[beat].event.position.elapsed_beats, beat);
  }
  EXPECT_EQ(stage.device().starved_blocks(), 0);
}

TEST_P(SoundAndEvents, ClicksAndBeatsAgreeThroughAnyCommands) {
  for (unsigned seed = 1; seed <= 3; ++seed) {
    Stage stage({.block = GetParam(), .declick = {}});
    const Log& beats = stage.watch("beat/");
    const Log& changes = stage.watch("transport/");
    RandomCommands random(seed * static_cast<unsigned>(GetParam()));
    stage.load(click_track(), true);
    double time = 0;
    for (int count = 0; count < 80; ++count) {
      stage.say_at(time += random.between(0.02, 0.6), random.any());
    }
    stage.say("stop");
    stage.run_to(time + 2);

    const auto clicks = peaks(stage.audio);
    ASSERT_GT(beats.size(), 20);
    std::set<std::string> ids;
    for (const Dispatch& beat : beats) {
      const auto frame = static_cast<std::size_t>(beat.event.frame.index);
      EXPECT_GT(stage.audio.at(frame), 0.1) << "seed " << seed << ", frame " << frame;
      EXPECT_TRUE(ids.insert(beat.event.id).second);
    }
    // A command that lands on a beat cuts off the ringing that leads up to its click.
    for (const FrameCount click : clicks) {
      EXPECT_TRUE(any_within(frames_of(beats), click, 1) ||
                  any_within(frames_of(changes), click, 12))
          << "seed " << seed << ", frame " << click;
    }
    EXPECT_EQ(stage.device().starved_blocks(), 0);
  }
}

TEST(BlockSize, DoesNotChangeASingleSample) {
  const auto render = [](FrameCount block) {
    Stage stage({.block = block});
    RandomCommands random(7);
    stage.device().engine().set_click(true);
    stage.load(
        song(score_at(120), 352'800,
             [](FrameCount frame) { return std::sin(static_cast<float>(frame % 999)); }, {44'100}),
        true);
    for (int count = 1; count <= 60; ++count) {
      stage.say_at(count * 0.1003, count % 9 == 0 ? "gain 0.5 --over 40ms" : random.any());
    }
    return stage.audio;
  };
  const auto reference = render(1024);
  EXPECT_TRUE(render(64) == reference);
  EXPECT_TRUE(render(441) == reference);
}

TEST(Elapsed, NeverGoesBackAndEverySpanThatStartsEnds) {
  for (unsigned seed = 1; seed <= 10; ++seed) {
    Stage stage;
    const Log& starts = stage.watch("cue/main/span/");
    const Log& ends = stage.watch("cue_end/");
    RandomCommands random(seed);
    stage.load(silent(score_at(133, {cue("span", 1.3, 3)})));
    Position last;
    for (int step = 1; step <= 600; ++step) {
      stage.run_to(step * 0.05);
      EXPECT_GE(stage.position().elapsed_seconds, last.elapsed_seconds);
      EXPECT_GE(stage.position().elapsed_beats, last.elapsed_beats - 1e-9);
      last = stage.position();
      if (step % 7 == 0 && step < 550) {
        stage.say(random.any());
      }
    }
    stage.say("stop");
    stage.run_to(31);
    EXPECT_GT(starts.size(), 0);
    EXPECT_EQ(starts.size(), ends.size()) << "seed " << seed;
  }
}

TEST(Announcements, HappenAtTheirLastAnnouncedTimeOrAreCancelled) {
  std::map<Revision, int> seen;
  for (unsigned seed = 1; seed <= 6; ++seed) {
    for (const std::string topic : {"grid/8n/", "cue/", "cue_end/", "segment/", "transport/"}) {
      Stage stage;
      stage.keeps_audio = false;
      const Log& heard = stage.watch(topic);
      const Log& told = stage.watch((seed % 2 == 0 ? "lead/1500ms/" : "lead/3beats/") + topic);
      RandomCommands random(seed);
      stage.load(silent(*click_track()->score));
      stage.say("loop 0s 8s");
      double time = 0;
      for (int count = 0; count < 100; ++count) {
        // Every other one comes on a round time, which is often the very frame of an event.
        time += random.between(0.02, 0.9);
        stage.say_at(time = count % 2 == 0 ? time : std::ceil(time * 4) / 4, random.any());
      }
      stage.say_at(time + 1, "stop");
      stage.run_to(time + 2);

      SCOPED_TRACE(topic + " seed " + std::to_string(seed));
      expect_promises_kept(told, heard);
      for (const Dispatch& each : told) {
        ++seen[each.event.revision];
      }
    }
  }
  EXPECT_EQ(seen.size(), 4);
}

}  // namespace
}  // namespace beatd::test
