// Seeded properties of random states, stingers and players.
#include <set>

#include "support/random_commands.hpp"
#include "support/show_stage.hpp"

namespace beatd::test {
namespace {

constexpr std::string_view kRandomShow = R"(
[segments.a]
audio = "a.wav"
bpm = 120
loop = true
map = "a.csv"
[segments.b]
audio = "b.wav"
bpm = 133
entry = "0.4s"
exit = "bar 2"
loop = true
map = "b.csv"
[segments.c]
audio = "c.wav"
bpm = 150
map = "c.csv"
[playlists.list]
items = ["a", { segment = "b", times = 2 }, "c"]
order = "shuffle"
[stingers.s]
audio = "s.wav"
sync = "0.6s"
map = "s.csv"
[[transitions]]
from = "a"
leave = "beat"
[[transitions]]
from = "b"
to = "a"
enter = "same_beat"
[[transitions]]
from = "list"
to = "b"
bridge = "c"
)";

/// Each file is silent but for a click on each of its cues; or else it is a slow, smooth wave.
void start_random_show(ShowStage& stage, bool clicks, const std::string& header = "") {
  for (const auto& [name, seconds] : {std::pair{"a", 4.0}, {"b", 3.0}, {"c", 1.6}, {"s", 1.0}}) {
    std::string cues;
    const FrameCount frames = std::llround(seconds * 48'000);
    for (FrameCount frame = 5103; frame < frames; frame += 14'401) {
      cues += fmt::format("{},{:.9f}\n", name, static_cast<double>(frame) / 48'000);
    }
    static_cast<void>(stage.folder.write(std::string(name) + ".csv", cues));
    stage.write_audio(std::string(name) + ".wav", seconds, [=](FrameCount frame) {
      const float edge =
          std::min(1.0F, static_cast<float>(std::min(frame, frames - 1 - frame)) / 500);
      return clicks ? (frame % 14'401 == 5103 ? 0.25F : 0) : 0.05F * edge;
    });
  }
  stage.load_show(header + std::string(kRandomShow));
}

std::string random_show_command(RandomCommands& random, bool with_speed) {
  constexpr std::array kCommands{"state a",
                                 "state b",
                                 "state c",
                                 "state list",
                                 "stinger s",
                                 "stinger s --at now",
                                 "stinger s --at bar",
                                 "state b --at now",
                                 "state a --at exit",
                                 "next",
                                 "pause",
                                 "resume",
                                 "resume",
                                 "restart",
                                 "stop",
                                 "play",
                                 "seek 0.9s",
                                 "seek 0.2s --at beat",
                                 "state b --player two --at bar --on main",
                                 "stop --player two"};
  if (with_speed && random.between(0, 1) < 0.15) {
    return fmt::format("speed {:.2f}", random.between(0.5, 2));
  }
  return kCommands.at(static_cast<std::size_t>(random.between(0, kCommands.size())));
}

void play_randomly(ShowStage& stage, unsigned seed, bool with_speed) {
  RandomCommands random(seed);
  double time = 0;
  for (int count = 0; count < 100; ++count) {
    stage.say_at(time += random.between(0.02, 1.1), random_show_command(random, with_speed));
  }
  stage.say("stop");
  stage.say("stop --player two");
  stage.run_to(time + 3);
}

class RandomShows : public testing::TestWithParam<unsigned> {};
INSTANTIATE_TEST_SUITE_P(Seeds, RandomShows, testing::Range(1U, 9U));

TEST_P(RandomShows, EveryClickIsACueAndEveryCueAClick) {
  ShowStage stage({.block = 441, .declick = {}});
  const Log& cues = stage.watch("cue/");
  start_random_show(stage, true);
  play_randomly(stage, GetParam(), false);
  ASSERT_GT(cues.size(), 50);
  std::vector<float> expected(stage.audio.size());
  for (const Dispatch& each : cues) {
    expected.at(static_cast<std::size_t>(each.event.frame.index)) += 0.25F;
  }
  for (std::size_t frame = 0; frame < expected.size(); ++frame) {
    if (stage.audio[frame] != expected[frame]) {
      ADD_FAILURE() << "heard " << stage.audio[frame] << " for " << expected[frame] << " after "
                    << stage.story(static_cast<FrameCount>(frame));
    }
  }
  EXPECT_EQ(stage.device().starved_blocks(), 0);
}

TEST_P(RandomShows, NothingClicks) {
  ShowStage stage(VirtualDevice::Options{});
  start_random_show(stage, false);
  play_randomly(stage, GetParam(), false);
  for (std::size_t frame = 1; frame < stage.audio.size(); ++frame) {
    if (const float step = stage.audio[frame] - stage.audio[frame - 1]; std::abs(step) > 0.005) {
      ADD_FAILURE() << "a step of " << step << " after "
                    << stage.story(static_cast<FrameCount>(frame));
    }
  }
}

TEST_P(RandomShows, AnnouncementsHappenOrAreCancelled) {
  ShowStage stage;
  stage.keeps_audio = false;
  std::vector<std::pair<const Log*, const Log*>> logs;
  for (const std::string topic : {"beat/", "cue/", "segment/", "transport/"}) {
    logs.emplace_back(&stage.watch("lead/1200ms/" + topic), &stage.watch(topic));
  }
  start_random_show(stage, true);
  play_randomly(stage, GetParam(), true);
  for (const auto& [told, heard] : logs) {
    EXPECT_GT(heard->size(), 10);
    expect_promises_kept(*told, *heard);
  }
}

TEST_P(RandomShows, WithNoticeNoStateChangeCancelsOrHurriesACue) {
  ShowStage stage;
  stage.keeps_audio = false;
  start_random_show(stage, true, "notice = '900ms'\nstart = 'a'");
  stage.run_to(0.01);
  const Log& told = stage.watch("lead/900ms/cue/");
  RandomCommands random(GetParam());
  double time = 0.01;
  for (int count = 0; count < 60; ++count) {
    const std::array states{"a", "b", "list", "b --at now --notice 900ms", "a --at beat"};
    stage.say_at(time += random.between(0.02, 2),
                 std::string("state ") + states.at(static_cast<std::size_t>(random.between(0, 5))));
  }
  EXPECT_GT(told.size(), 100);
  for (const Dispatch& each : told) {
    EXPECT_TRUE(each.event.revision == Revision::none && !each.event.late)
        << each.event.id << " at " << seconds_of(each.due);
  }
}

}  // namespace
}  // namespace beatd::test
