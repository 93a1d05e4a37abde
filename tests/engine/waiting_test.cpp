// Commands that wait, and what other commands do to them.

#include "beatd/wire/display.hpp"
#include "server/queries.hpp"
#include "support/show_stage.hpp"

namespace beatd::test {
namespace {

class WaitingCommands : public testing::Test {
 protected:
  /// `id@seconds: cause` for each command that was dropped.
  [[nodiscard]] std::vector<std::string> dropped() const {
    std::vector<std::string> lines;
    for (const Dispatch& each : transport) {
      if (const Event& event = each.event; event.name == "dropped") {
        lines.push_back(fmt::format("{}@{:g}: {}", event.payload.at("id"),
                                    seconds_of(event.heard_at), event.payload.at("cause")));
      }
    }
    return lines;
  }

  void load_fight() {
    stage.load_show(
        "notice = '900ms'\n[segments.combat]\nbpm = 120\ncues = [{name = 'attack', at = '2s'}]\n"
        "[segments.victory]\nbpm = 120\n[[transitions]]\nleave = 'beat'");
  }

  ShowStage stage;
  const Log& transport = stage.watch("transport/");
  const Log& entries = stage.watch("segment/main/entry/");
  const Log& cues = stage.watch("cue/");
};

TEST_F(WaitingCommands, ABatchThatHasBecomeImpossibleIsDroppedWholeAndAlone) {
  stage.load_show(
      "[segments.a]\nbpm = 120\ncues = [{name = 'x', at = '10s'}]\n[segments.b]\nbpm = 120");
  stage.say_at(0.1, "state b --at now --after 3s");
  stage.say_at(0.2, "batch stop 'seek cue x' --after 1s");
  stage.say_at(0.3, "remove-cue x");
  stage.run_to(5);
  EXPECT_EQ(timetable(transport),
            "state@0 play@0 waiting@0.1 waiting@0.2 dropped@1.2 landed@3.1 state@3.1");
  EXPECT_THAT(dropped(), ElementsAre("3@1.2: there is no cue named 'x'"));
  EXPECT_THAT(stage.warnings,
              ElementsAre(HasSubstr("command 3 (batch stop, seek cue x) is dropped")));
}

TEST_F(WaitingCommands, ASegmentWhoseCueHasGoneIsEnteredAtItsEntry) {
  stage.load_show(
      "[segments.a]\nbpm = 120\n[segments.fill]\nbpm = 120\nexit = 'bar 2'\n[segments.b]\nbpm = "
      "120\n"
      "cues = [{name = 'x', at = '4s'}]\n[[transitions]]\nto = 'b'\nbridge = 'fill'\nenter = "
      "'cue/x'");
  stage.say_at(0.1, "state b --at now --after 26s");
  stage.say_at(0.2, "remove-cue x --segment b");
  stage.run_to(30);
  EXPECT_EQ(timetable(entries), "entry/a@0 entry/fill@26.1 entry/b@28.1");
  EXPECT_EQ(entries.back().event.position.seconds, 0);
  EXPECT_THAT(stage.warnings, ElementsAre(HasSubstr("no cue named 'x'")));
}

TEST_F(WaitingCommands, AStateFollowsAPlaylistThatWasEditedMeanwhile) {
  const auto show = [](const char* second) {
    return fmt::format(
        "[segments.a]\nbpm = 120\n[segments.b]\nbpm = 120\nexit = 'bar 2'\n[segments.{0}]\nbpm = "
        "120\n"
        "[playlists.list]\nitems = ['b', '{0}']",
        second);
  };
  stage.load_show(show("old"));
  stage.say_at(0.1, "state list");
  static_cast<void>(stage.folder.write("show.toml", show("new")));
  stage.say_at(0.2, "reload");
  stage.run_to(5);
  EXPECT_EQ(timetable(entries), "entry/a@0 entry/b@2 entry/new@4");
}

TEST_F(WaitingCommands, ACommandWhoseCueWasSoughtPastDoesNotFireInOtherMusic) {
  const std::string song = "bpm = 120\nexit = 'bar 3'\ncues = [{name = 'x', at = '1s'}]\n";
  stage.load_show("start = 'set'\n[playlists.set]\nitems = ['a', 'b']\n[segments.a]\n" + song +
                  "[segments.b]\n" + song);
  stage.say_at(0.1, "stop --at cue/x");
  stage.say_at(0.2, "seek 3s");
  stage.run_to(4);
  EXPECT_EQ(stage.position().state, PlayState::playing);
  EXPECT_THAT(dropped(), ElementsAre("2@0.2: after command 3, its cue 'x' no longer comes"));
}

TEST_F(WaitingCommands, ACommandWhoseMusicEndsFirstIsDroppedThere) {
  stage.load(song(score_at(120, {cue("x", 0.5)}), 96'000, frame_number));
  stage.say_at(0.1, "gain 0 --at cue");
  stage.say_at(0.2, "seek 1s");
  stage.say_at(3, "play");
  stage.run_to(4);
  EXPECT_THAT(dropped(), ElementsAre("2@1.2: player 'main' reaches no cue before its music ends"));
  EXPECT_GT(stage.audio.back(), 0);
}

TEST_F(WaitingCommands, AnEventThatComesBackHasANewId) {
  const Log& told = stage.watch("lead/2s/cue/");
  stage.load(silent(score_at(120, {cue("hit", 2.5)})));
  for (const auto& [time, command] : {std::pair{1.0, "stop --at bar"},
                                      {1.1, "cancel 2"},
                                      {1.2, "remove-cue hit --at bar"},
                                      {1.3, "cancel 3"}}) {
    stage.say_at(time, command);
  }
  stage.run_to(3);
  ASSERT_EQ(told.size(), 5);
  EXPECT_EQ(std::set({told[0].event.id, told[2].event.id, told[4].event.id}).size(), 3);
  expect_promises_kept(told, cues);
}

TEST_F(WaitingCommands, AnEditDoesNothingUntilItLands) {
  stage.load(silent(score_at(120, {cue("old", 1), cue("old", 3)})));
  stage.say_at(0.1, "batch 'remove-cue old' 'add-cue new 1.5s' 'add-cue new 2.5s' --at bar");
  stage.run_to(4);
  EXPECT_EQ(timetable(cues), "old@1 new@2.5");
}

TEST_F(WaitingCommands, APauseDoesNotUseUpNotice) {
  load_fight();
  stage.say_at(1.3, "state victory");
  stage.say_at(1.4, "pause");
  stage.say_at(3, "resume");
  stage.run_to(6);
  EXPECT_EQ(timetable(cues), "attack@3.6");
  EXPECT_EQ(timetable(entries), "entry/combat@0 entry/victory@4.1");
}

TEST_F(WaitingCommands, SlowMotionDoesNotUseUpNoticeEvenIfItComesFirst) {
  load_fight();
  stage.say_at(1.2, "speed 0.25");
  stage.say_at(1.3, "state victory");
  stage.run_to(8);
  EXPECT_EQ(timetable(cues), "attack@4.4");
}

TEST_F(WaitingCommands, NoticeReachesAsFarAsItsLeadDidAtAHigherSpeed) {
  load_fight();
  stage.say("speed 2");
  stage.say_at(0.2, "speed 1");
  stage.say_at(0.25, "state victory");
  stage.run_to(3);
  EXPECT_EQ(timetable(cues), "attack@1.8");
}

TEST_F(WaitingCommands, AtNowSkipsNoticeUnlessTheCommandAsksForIt) {
  load_fight();
  stage.say_at(1, "state victory --at now");
  stage.say_at(2, "state combat --at now --notice 500ms");
  stage.run_to(3);
  EXPECT_THAT(frames_of(entries), ElementsAre(0, 48'000, 120'001));
}

TEST_F(WaitingCommands, TransportSaysWheneverMusicStartsOrEnds) {
  stage.load_show("[segments.a]\nbpm = 120\n[segments.b]\nbpm = 120\nexit = 'bar 2'");
  for (const auto& [time, command] :
       {std::pair{1, "pause"}, {2, "restart"}, {3, "stop"}, {4, "state b"}, {7, "seek 1s"}}) {
    stage.say_at(time, command);
  }
  stage.run_to(8);
  EXPECT_EQ(timetable(transport),
            "state@0 play@0 pause@1 state@2 play@2 stop@3 state@4 play@4 stop@6 seek@7 pause@7");
}

TEST_F(WaitingCommands, PendingListsWhatWaitsAndWhenItLands) {
  stage.say("load --bpm 120");
  stage.say("load --bpm 90 --player lights --paused");
  stage.say_at(0.1, "seek bar 9 beat 2 --at 64bars");
  stage.say("speed 1.5 --over 2s --player lights --at bar");
  stage.run_to(1);
  const auto list = [&](const std::string& player) {
    return wire::describe(pending_of(player, stage.device().conductor(), stage.timeline().clock),
                          0);
  };
  EXPECT_EQ(
      list(""),
      "3  main  seek bar 9 beat 2  in 128.000 s\n4  lights  speed 1.5 over 2s  held by a pause");
  stage.say("stop");
  stage.run_to(2);
  EXPECT_EQ(list("main"), "no command is waiting");
  EXPECT_THAT(dropped(), ElementsAre("3@1: command 5 (stop) replaced it"));
}

TEST_F(WaitingCommands, PendingSaysWhyACommandWillBeDropped) {
  stage.say("load --bpm 120");
  stage.say("add-cue drop 9s");
  stage.say("seek cue drop --after 2s");
  stage.say("remove-cue drop");
  stage.run_to(1);
  const v1::Pending pending = pending_of("", stage.device().conductor(), stage.timeline().clock);
  ASSERT_EQ(pending.commands_size(), 1);
  EXPECT_FALSE(pending.commands(0).held());
  EXPECT_THAT(pending.commands(0).drop_cause(), testing::HasSubstr("'drop'"));
}

TEST_F(WaitingCommands, ARemovedPlayerEndsItsSpansAndIsFreed) {
  const Log& ends = stage.watch("cue_end/");
  auto segment = silent(score_at(120, {cue("span", 0, 9)}));
  const std::weak_ptr<const Score> score = segment->score;
  stage.give({.steps = {{action::Load{show_of(std::exchange(segment, nullptr))}, "rain"}}});
  stage.say_at(1, "remove-player rain");
  stage.say("remove-player main");
  stage.say_at(2, "pause --player rain");
  stage.run_to(3);
  EXPECT_EQ(timetable(transport), "state@0 play@0 stop@1 removed@1");
  EXPECT_EQ(timetable(ends), "span@1");
  EXPECT_THAT(stage.errors,
              ElementsAre(HasSubstr("cannot be removed"), HasSubstr("no player named 'rain'")));
  EXPECT_EQ(stage.timeline().plan->find("rain"), nullptr);
  stage.run_to(30);
  EXPECT_EQ(stage.timeline().plan->players.size(), 1);
  EXPECT_TRUE(score.expired());
}

TEST_F(WaitingCommands, AnIdlePlayerMakesRoomForANewOneButABusyOneDoesNot) {
  stage.keeps_audio = false;
  for (int index = 0; index < 400; ++index) {
    stage.say_at(index * 0.02, fmt::format("load --bpm 120 --player p{}", index));
    if (index >= 62) {
      stage.say(fmt::format("stop --player p{}", index));
    }
  }
  stage.say("play --player p399");
  EXPECT_THAT(stage.refusal_of("load --bpm 120 --player more"), HasSubstr("none is idle"));
  EXPECT_THAT(stage.errors, IsEmpty());
  EXPECT_FALSE(stage.player("p0").arrangement.stopped(stage.device().now()));
}

}  // namespace
}  // namespace beatd::test
