#include "import/map_reading.hpp"
#include "import/score_builder.hpp"
#include "server/config.hpp"
#include "support/folder.hpp"
#include "support/stage.hpp"

namespace beatd::test {
namespace {

Score score_from(std::string_view text, const TempoOptions& options = {.bpm = 120}) {
  const Folder folder;
  return build_score(options, {read_map(folder.write("map.csv", text))});
}

std::string cues_in(std::string_view text) {
  std::string listed;
  const Score score = score_from(text);
  for (const Cue& each : score.cues.all()) {
    listed +=
        fmt::format("{}@{:g}+{:g} ", each.name, to_seconds(each.time), to_seconds(each.duration));
  }
  return listed;
}

TEST(CueFiles, GiveTheSameCuesHoweverTheyWereSaved) {
  using namespace std::string_view_literals;
  for (const std::string_view text : {
           "name,time\né,1.5\nb,66\n"sv,
           "é,1.5\nb,66"sv,
           "66,b\r1.5,é\r"sv,
           "\xEF\xBB\xBFName;Time\r\n\r\né;1,5\r\n;\r\nb;1:06\r\n"sv,
           "Level 1, cues\n\n TIME (ms) \t Cue \n1500\t\"é\"\n66000\tb\t\n"sv,
           "# a comment\né, bar 1 beat 4\nb,66s\n# another\n"sv,
           "é;1,5\nb;66\n"sv,
           "é,\"1,5\"\nb,66\n"sv,
           "\xFF\xFE\xE9\0,\0001\0.\0005\0\n\0b\0,\0006\0006\0"sv,
       }) {
    EXPECT_EQ(cues_in(text), "é@1.5+0 b@66+0 ") << text;
  }
}

TEST(CueFiles, HaveSpansAndPayloads) {
  EXPECT_EQ(cues_in("a,1\nb,2,3.5\n"), "a@1+0 b@2+1.5 ");
  EXPECT_EQ(cues_in("name,start,end\nb,bar 2,bar 3\n"), "b@2+2 ");
  EXPECT_EQ(cues_in("name,position,time (ms),duration\na,3,1200,500\n"), "a@1.2+0.5 ");
  const Score score = score_from("name,time,duration,Colour\n\"a, b\",1,500ms,red\n");
  EXPECT_EQ(score.cues.all()[0].name, "a, b");
  EXPECT_EQ(score.cues.all()[0].duration, 500ms);
  EXPECT_EQ(score.cues.all()[0].payload, (Payload{{"Colour", "red"}}));
}

TEST(CueFiles, NeverDropOrMisreadARowSilently) {
  const auto error = [](std::string_view text) { return error_of([&] { score_from(text); }); };
  EXPECT_THAT(error("name,time\na,1\n\nb,soon\n"), HasSubstr("map.csv:4: 'soon' is not a time"));
  EXPECT_THAT(error("a,1.2x\nb,2\n"), HasSubstr(":1: '1.2x' is not a time"));
  EXPECT_THAT(error("name,time\na,1,5\n"), HasSubstr(":2: this row has more cells"));
  EXPECT_THAT(error("a,1,5\nb,2,25\n"), HasSubstr("header"));
  EXPECT_THAT(error("1,5\n2,7\n"), HasSubstr("header"));
  EXPECT_THAT(error("name,time\na,\n"), HasSubstr(":2: this row has no time"));
  EXPECT_THAT(error("a,1\n\"b,2\nc,3\n"), HasSubstr(":2: a quote"));
  EXPECT_THAT(error("name,time,end\na,2,1\n"), HasSubstr("ends before it starts"));
  EXPECT_THAT(error("a,bar 1 beat 5\n"), HasSubstr("beats 1 to 4"));
  EXPECT_THAT(error("a,1\ncaf\xE9,2\n"), HasSubstr(":2: this is not UTF-8"));
  EXPECT_THAT(error("name;ms\na;1,500\n"), HasSubstr("thousands"));
  EXPECT_THAT(error("name,beat\na,8\n"), HasSubstr("--time-unit"));
  EXPECT_THAT(error("name,time (samples)\na,48000\n"), HasSubstr("--map-rate"));
  EXPECT_THAT(error(""), HasSubstr("no cues"));
}

TEST(TempoFiles, GiveChangesRampsAndMeters) {
  const Score score =
      score_from("time,bpm,meter,ramp\nbar 6,,7/8\nbar 1,120\nbar 5,180,,yes\n", TempoOptions{});
  EXPECT_EQ(SampleRate{}.frames(score.time_of(BarBeat{5})), 311'397);
  EXPECT_EQ(score.meters.bar_start(7).count, 23.5);
}

TEST(TempoFiles, StartTheGridAtTheirFirstTempoAndYieldToOptions) {
  const std::string_view text = "time,bpm\n0.5,60\n4.5,120\n";
  EXPECT_EQ(score_from(text, TempoOptions{}).time_of(BarBeat{3}), 6500ms);
  EXPECT_EQ(score_from(text, {.bpm = 120}).time_of(BarBeat{2}), 2500ms);
}

TEST(DaemonConfiguration, IsReadAndChecked) {
  const Folder folder;
  DaemonConfig config;
  config.read(BEATD_SOURCE_DIR "/config/beatd.toml");
  EXPECT_EQ(config.control, DaemonConfig{}.control);
  config.read(folder.write("a.toml", "device = 'null'\nlatency = '-20ms'\nblock = 256\n"));
  EXPECT_EQ(config.latency, -20ms);
  EXPECT_EQ(config.device.block, 256);
  const auto error = [&](std::string_view text) {
    return error_of([&] { config.read(folder.write("b.toml", text)); });
  };
  EXPECT_THAT(error("\ndevise = 'x'"), HasSubstr("b.toml:2: there is no setting named 'devise'"));
  EXPECT_THAT(error("latency = 20"), HasSubstr("give a unit"));
  EXPECT_THAT(error("device = null"), HasSubstr("b.toml:1:"));
}

}  // namespace
}  // namespace beatd::test
