#include "beatd/wire/plans.hpp"
#include "support/stage.hpp"

namespace beatd::test {
namespace {

v1::Command command(std::string_view text) { return wire::parse_command(words::split_words(text)); }

TEST(Times, AreReadInEveryForm) {
  EXPECT_DOUBLE_EQ(words::parse_seconds("1.2s"), 1.2);
  EXPECT_DOUBLE_EQ(words::parse_seconds(" -350 MS"), -0.35);
  EXPECT_DOUBLE_EQ(words::parse_seconds("1:06.272"), 66.272);
  EXPECT_DOUBLE_EQ(words::parse_seconds("1:00:01"), 3601);
  EXPECT_EQ(std::get<BarBeat>(words::parse_place("Bar 2 beat 3.5")).beat, 3.5);
  for (const auto* bad :
       {"12", "", "s", "nans", "1:75", "1e99s", "1.5:00", "bar two", "bar 1 beat 0"}) {
    EXPECT_NE(error_of([&] { words::parse_place(bad); }), "") << bad;
  }
}

TEST(Meters, AreReadAndNamed) {
  EXPECT_EQ(words::parse_meter("2+2+3/8").name(), "7/8");
  EXPECT_EQ(words::parse_meter("7/8=3+2+2").name(), "3+2+2/8");
  EXPECT_EQ(words::parse_meter("12/8").beats(), 4);
  for (const auto* bad : {"4", "4/3", "0/4", "7/8=2+2", "999/4", "-1+5/4"}) {
    EXPECT_NE(error_of([&] { words::parse_meter(bad); }), "") << bad;
  }
}

TEST(Commands, AreReadFromWords) {
  const v1::Command seek = command("seek bar 2 beat 3 --at=bar --player drums # why");
  EXPECT_EQ(seek.seek().bar_beat().beat(), 3);
  EXPECT_EQ(seek.when().at(), "bar");
  EXPECT_EQ(seek.player(), "drums");
  EXPECT_NEAR(command("gain -6dB").gain().value(), 0.501, 0.001);
  EXPECT_EQ(command("load 'a b.ogg' --map x --map y").load().maps_size(), 2);
  EXPECT_THAT(error_of([] { command("pause now"); }), HasSubstr("does not take 'now'"));
  EXPECT_THAT(error_of([] { command("seek 1s --soon"); }), HasSubstr("no option --soon"));
  EXPECT_THAT(error_of([] { command("dance"); }), HasSubstr("not a command"));
}

TEST(Topics, NameFamiliesOfCues) {
  const words::Topic topic = words::parse_topic("lead/2beats/cue/main/attack/");
  EXPECT_EQ(topic.lead.beats, 2);
  EXPECT_TRUE(topic.selector.matches_name("attack/axe"));
  EXPECT_FALSE(topic.selector.matches_name("attacker"));
  for (const auto* bad : {"lead/5ticks/beat/", "lead/-10.1s/beat/", "lead/99beats/bar/", "bea/",
                          "grid/", "grid/8n,swing=2/", "beat/main/1/"}) {
    EXPECT_NE(error_of([&] { words::parse_topic(bad); }), "") << bad;
  }
}

TEST(OutsideText, CannotDriveATerminal) { EXPECT_EQ(words::printable("a\x1b[2J\nb"), "a?[2J?b"); }

// Saved shows and clients know a score by its hash.
TEST(Scores, HaveTheSameBytesEachTime) {
  Payload payload;
  for (char key = 'a'; key <= 'z'; ++key) {
    payload[{key}] = "1";
  }
  const Score score{
      std::nullopt, {}, CueList{std::vector<Cue>{{"sword", SongTime{}, {}, payload, 1}}}};
  const std::string bytes = wire::encode_score(score);
  EXPECT_EQ(wire::decode_score(bytes).cues.all().front().payload, payload);
  EXPECT_EQ(hash_of(bytes), 16179648538272247395U);
}

TEST(Plans, ThatMakeNoSenseAreRefused) {
  v1::Plan plan;
  plan.set_sample_rate(48'000);
  plan.add_players();
  EXPECT_NE(error_of([&] { wire::from_proto(plan, {}); }), "");
  EXPECT_NE(error_of([] { wire::from_proto(v1::Clock{}); }), "");
  EXPECT_NE(error_of([] { wire::decode_score("\xff\xff"); }), "");
  v1::Score score;
  v1::Score::Meter& meter = *score.add_meters();
  meter.set_quarter(4e12);
  meter.add_groups(1);
  meter.set_note_value(4);
  EXPECT_NE(error_of([&] { wire::decode_score(score.SerializeAsString()); }).find("no sense"),
            std::string::npos);
}

}  // namespace
}  // namespace beatd::test
