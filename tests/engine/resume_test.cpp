#include <google/protobuf/util/json_util.h>

#include <set>

#include "beatd/wire/convert.hpp"
#include "runtime/saving.hpp"
#include "support/random_commands.hpp"
#include "support/show_stage.hpp"

namespace beatd::test {
namespace {

constexpr std::string_view kShow = R"(
start = "explore"
[segments.explore]
stems = { pad = "four.wav", drums = "four.wav" }
bpm = 120
loop = true
cues = [{ name = "step", at = "1.3s" }]
[segments.combat]
audio = "four.wav"
bpm = 180
loop = true
[segments.fill]
audio = "four.wav"
bpm = 240
[segments.calm]
audio = "four.wav"
bpm = 60
[playlists.pair]
items = ["fill", "calm"]
order = "shuffle"
[playlists.evening]
items = ["explore", { segment = "combat", times = 2 }, "calm", { playlist = "pair", times = 2 }]
order = "shuffle"
[[transitions]]
from = "explore"
to = "combat"
bridge = "fill"
enter = "same_beat"
[[transitions]]
to = "explore"
enter = "last_left"
[parameters.danger]
)";

v1::SavedShow saved_of(Stage& stage) {
  Conductor conductor = stage.device().conductor();
  conductor.advance(stage.device().now());
  v1::SavedShow show;
  save(conductor, show);
  return show;
}

void restore(Stage& stage, const v1::SavedShow& show) {
  for (const v1::SavedPlayer& player : show.players()) {
    v1::Command load;
    load.set_player(player.name());
    *load.mutable_load() = player.load();
    load.mutable_load()->set_paused(player.play_state() == v1::Position::PAUSED);
    stage.give(load, {.saved = std::make_shared<const v1::SavedPlayer>(player),
                      .ids = {show.next_command_id()}});
  }
  for (const auto& waiting : show.waiting()) {
    stage.give(waiting.command(), {.ids = {show.next_command_id(), waiting.id()}});
  }
}

/// Both are told to play, and must then give the same beats and cues at the same distance.
void expect_same_future(Stage& first, Stage& second) {
  const Frame saved_at = first.device().now();
  restore(second, saved_of(first));
  const std::array logs{std::pair{&first.watch("beat/"), &second.watch("beat/")},
                        std::pair{&first.watch("cue/"), &second.watch("cue/")}};
  for (Stage* each : {&first, &second}) {
    each->keeps_audio = false;
    each->errors.clear();
    each->say("play");
    each->device().run_to(each->device().now() + 700'001);
  }
  ASSERT_THAT(second.errors, IsEmpty());
  for (const auto& [expected, resumed] : logs) {
    ASSERT_EQ(expected->size(), resumed->size());
    for (std::size_t index = 0; index < expected->size(); ++index) {
      const Event& before = expected->at(index).event;
      const Event& after = resumed->at(index).event;
      // It goes on from a whole sample, which at the lowest speed lasts four frames.
      ASSERT_NEAR(before.frame - saved_at, after.frame.index, 5) << index;
      ASSERT_EQ(std::tie(before.name, before.position.segment, before.position.beat_index),
                std::tie(after.name, after.position.segment, after.position.beat_index));
    }
  }
}

TEST(Resuming, AShowGoesOnAsIfNothingHadHappened) {
  constexpr std::array kCommands{"state combat",  "state explore",       "state evening",
                                 "state evening", "speed 1.5",           "pause",
                                 "resume",        "add-cue bolt 0.7s",   "nudge 30ms",
                                 "seek 2.2s",     "loop bar 1 to bar 2", "seek 1.1s --after 5s"};
  for (unsigned seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    RandomCommands random(seed);
    ShowStage first;
    first.keeps_audio = false;
    first.write_level("four.wav", 4, 0.1F);
    first.load_show(kShow);
    double now = 0;
    for (int count = 0; count < 5; ++count) {
      first.say_at(now += random.between(0.1, 3),
                   kCommands.at(static_cast<std::size_t>(random.between(0, kCommands.size()))));
    }
    first.run_to(now + random.between(0.05, 3));
    SCOPED_TRACE(first.story(first.device().now().index));
    Stage second;
    expect_same_future(first, second);
  }
}

TEST(Resuming, LevelsAndOtherPlayersAreKept) {
  ShowStage first;
  first.write_level("four.wav", 4, 0.1F);
  first.load_show(kShow);
  for (const char* command : {"layer drums 0.5", "gain 2", "param danger 0.7",
                              "load --bpm 77 --player clock", "stop --player clock"}) {
    first.say(command);
  }
  first.run_to(1);
  Stage second;
  restore(second, saved_of(first));
  second.run_to(0.5);
  EXPECT_FLOAT_EQ(second.audio.back(), 0.3F);
  EXPECT_EQ(second.player().controls.parameters.at("danger"), 0.7);
  EXPECT_EQ(position_at(*second.timeline().plan->find("clock"), Frame{9}).state,
            PlayState::stopped);
}

TEST(Resuming, ASongThatHasBecomeShorterIsNamed) {
  ShowStage first;
  first.write_level("song.wav", 4, 0.1F);
  first.say("load --bpm 120 " + first.folder.path("song.wav"));
  first.run_to(3);
  const v1::SavedShow saved = saved_of(first);
  first.write_level("song.wav", 2, 0.1F);
  Stage second;
  restore(second, saved);
  second.run_to(0.1);
  EXPECT_THAT(second.errors, ElementsAre("'song' no longer reaches 0:03.000"));
}

TEST(Resuming, WhatCommandsChangedIsKeptUnlessTheFileHasChangedIt) {
  ShowStage first;
  first.load_show("[segments.a]\nbpm = 100");
  first.say("add-cue bolt 1s");
  first.say("double");
  first.run_to(0.1);
  static_cast<void>(first.folder.write("show.toml", "[segments.a]\nbpm = 140"));
  Stage second;
  restore(second, saved_of(first));
  const Log& cues = second.watch("cue/");
  second.run_to(1);
  EXPECT_EQ(timetable(cues), "bolt@0.9");
  EXPECT_EQ(second.position().bpm, 140);
}

/// Saves a clock of 120 BPM after `half`, and restores it where the files now give `fresh`.
std::shared_ptr<const Segment> with_saved_repair(const Segment& fresh) {
  Stage first;
  first.say("load --bpm 120");
  first.say("half");
  first.run_to(0.1);
  std::vector<std::string> warnings;
  return bookmark_of(saved_of(first).players(0), show_of(std::make_shared<const Segment>(fresh)),
                     warnings)
      .library.segment("clock");
}

TEST(Resuming, ARepairIsNotUndoneByListeningAgain) {
  Segment unheard{"clock", std::make_shared<const Score>()};
  unheard.awaits_beats.emplace();
  const auto restored = with_saved_repair(unheard);
  EXPECT_FALSE(restored->awaits_beats);
  EXPECT_EQ(restored->score->tempo->bpm_at({}), 60);
}

TEST(Resuming, ARepairOfATaggedTempoOutlivesTheGridThatListeningGivesIt) {
  Segment tagged{"clock", std::make_shared<const Score>(Score{TempoMap{120, 0.2}, {}, {}})};
  tagged.tagged_bpm = 120;
  EXPECT_EQ(with_saved_repair(tagged)->score->tempo->bpm_at({}), 60);
}

/// As the first release wrote it.
v1::SavedShow first_release(const std::string& name) {
  v1::SavedShow show;
  const std::string text =
      read_bytes(BEATD_SOURCE_DIR "/tests/samples/resume/version-1-" + name + ".json");
  EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(text, &show).ok());
  return show;
}

TEST(Resuming, ASongThatTheFirstReleaseSavedKeepsItsPlaceLoopAndEdits) {
  Stage stage;
  const Log& cues = stage.watch("cue/");
  restore(stage, first_release("song"));
  stage.say("resume");
  stage.run_to(3);
  EXPECT_EQ(timetable(cues), "bolt@0.5 bolt@2.5");
  EXPECT_EQ(stage.position().bpm, 240);
}

TEST(Resuming, APlaylistThatTheFirstReleaseSavedKeepsItsPlaceSpeedAndEdits) {
  ShowStage stage;
  const Log& cues = stage.watch("cue/");
  const Log& entries = stage.watch("segment/main/entry/");
  v1::SavedShow saved = first_release("playlist");
  saved.mutable_players(0)->mutable_load()->set_path(stage.folder.write("show.toml", R"(
start = "list"
[segments.a]
bpm = 120
exit = "bar 3"
cues = [{ name = "x", at = "3s", payload = { k = "v" } }]
[segments.b]
bpm = 60
exit = "bar 2"
[playlists.list]
items = ["b", { segment = "a", times = 2 }]
[parameters.danger]
speed = [[0, 1], [1, 2]]
)"));
  restore(stage, saved);
  stage.say("resume");
  stage.say_at(3.5, "param danger 0");
  stage.run_to(4);
  EXPECT_EQ(timetable(cues), "bolt@0.5 x@1 bolt@2.5 x@3");
  EXPECT_EQ(timetable(entries), "entry/b@3.5");
  EXPECT_EQ(stage.position().speed, 1);
}

TEST(Resuming, AWaitingCommandKeepsItsId) {
  Stage first;
  for (const char* command :
       {"load --bpm 120", "gain 1", "stop --after 1s", "speed 2 --after 1s"}) {
    first.say(command);
  }
  first.run_to(0.1);
  Stage second;
  restore(second, saved_of(first));
  second.say(fmt::format("cancel {}", first.receipts.at(2).id));
  second.run_to(2);
  EXPECT_EQ(second.position().state, PlayState::playing);
  EXPECT_EQ(second.position().speed, 2);
}

TEST(Resuming, AShuffleThatHasGainedASongStillPlaysEachOne) {
  Playlist list{"list", {{"a"}, {"b"}, {"c"}, {"d"}, {"e"}}, Playlist::Order::shuffle, false};
  PlaylistCursor before(std::make_shared<const Playlist>(list), 3);
  before.advance();
  list.items.push_back({"f"});
  Show show;
  show.add(std::make_shared<const Playlist>(list));
  PlaylistCursor after(show, before.marks());
  std::multiset<std::string> played{before.item().name};
  while (after.has_next()) {
    after.advance();
    played.insert(after.item().name);
  }
  EXPECT_THAT(played, ElementsAre("a", "b", "c", "d", "e", "f"));
}

TEST(Endurance, AWeekOfALoopStaysExactToTheFrame) {
  // Four bars at 126.25 BPM are 364,990.1 frames, so adding up beats would drift from the audio.
  constexpr FrameCount kLoop = 364'990;
  constexpr FrameCount kPasses = 48'000LL * 86'400 * 7 / kLoop + 1;
  ShowStage files;
  files.write_audio("loop.wav", kLoop / 48'000.0, [](FrameCount at) { return at == 0 ? 0.5F : 0; });
  files.say("load --bpm 126.25 --loop " + files.folder.path("loop.wav"));
  const ClockMap clock = ClockMap::ideal({});
  Conductor conductor = files.device().conductor();
  Dispatcher bars(Selector::all(EventKind::bar), {}, {});
  std::int64_t count = 0;
  std::size_t most_voices = 0;
  Timeline timeline{nullptr, clock};
  for (FrameCount pass = 0; pass < kPasses; pass += 2) {
    conductor.advance(Frame{pass * kLoop});
    timeline.plan = conductor.plan();
    most_voices = std::max(most_voices, timeline.plan->players[0].voices.size());
    for (const Dispatch& bar : bars.poll(timeline, clock.time_of(Frame{(pass + 2) * kLoop - 9}))) {
      const auto within = std::llround(static_cast<double>(count % 4) * 48'000 * 240 / 126.25);
      ASSERT_EQ(bar.event.frame.index, count / 4 * kLoop + within) << count;
      ++count;
    }
  }
  EXPECT_GE(count, 4 * kPasses);
  EXPECT_LT(most_voices, 12);

  const Frame seam = conductor.now() + kLoop;
  const BlockSet blocks = blocks_for(*timeline.plan, seam - 2, seam + 2);
  std::array<float, 8> stereo{};
  std::array<bool, 4> untouched{};
  Mixer().mix(*timeline.plan, blocks, seam - 2, stereo, untouched);
  EXPECT_THAT(stereo, ElementsAre(0, 0, 0, 0, 0.5F, 0.5F, 0, 0));
}

}  // namespace
}  // namespace beatd::test
