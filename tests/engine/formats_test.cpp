#include "fuzz/targets.hpp"
#include "import/map_reading.hpp"
#include "input/files.hpp"
#include "support/folder.hpp"
#include "support/stage.hpp"

namespace beatd::test {
namespace {

const std::filesystem::path kSamples = BEATD_SOURCE_DIR "/tests/samples";

Score sample(const std::string& name, const MapOptions& options = {},
             const TempoOptions& tempo = {}) {
  return build_score(tempo, {read_map(kSamples / name, options)});
}

Score typed(std::string_view text, const MapOptions& options = {}) {
  return build_score({}, {read_map_bytes(text, options)});
}

std::string cue_list(const Score& score) {
  std::string listed;
  for (const Cue& each : score.cues.all()) {
    listed +=
        fmt::format("{}@{:g}+{:g} ", each.name, to_seconds(each.time), to_seconds(each.duration));
  }
  return listed;
}

std::string quarter_list(const Score& score, int count) {
  std::string listed;
  for (int quarter = 0; quarter < count; ++quarter) {
    listed += fmt::format("{:.4g} ", to_seconds(score.tempo->time_of(Quarters{1.0 * quarter})));
  }
  return listed;
}

std::string meter_list(const Score& score) {
  std::string listed;
  for (const MeterSection& section : score.meters.sections()) {
    listed += fmt::format("{}@{:g} ", section.meter.name(), section.quarter.count);
  }
  return listed;
}

TEST(MarkerTables, OfEveryToolGiveTheSameCues) {
  for (const char* name :
       {"table/reaper.csv", "table/reaper-bars.csv", "table/audacity.txt", "table/audition.csv",
        "table/premiere.csv", "table/unreal.csv", "table/typed.csv", "json/unreal.json"}) {
    EXPECT_EQ(cue_list(sample(name, {.scale = {.fps = FrameRate{50}}}, {.bpm = 120})),
              "sword@1.5+0 Chorus@8+8 剑 é@66.2+0 ")
        << name;
  }
  EXPECT_EQ(cue_list(sample("pro_tools/session.txt")), "sword@1.5+0 Chorus@8+0 剑 é@66.2+0 ");
  EXPECT_EQ(cue_list(sample("table/sonic-visualiser.csv")), "1.1@1.5+0 1.2@2+0 1.3@2.5+0 ");
  EXPECT_EQ(cue_list(typed("start,0.5\ns,1.5\n")), "start@0.5+0 s@1.5+0 ");
  EXPECT_EQ(cue_list(typed("0:00 Intro\n1:06 - 2 guitars\n")), "Intro@0+0 2 guitars@66+0 ");
}

TEST(MarkerTables, TakeNumbersAsOtherCountriesTypeThem) {
  EXPECT_EQ(cue_list(typed("名称,时间（毫秒）\na,１５００\nb,2\u00A0500\n")), "a@1.5+0 b@2.5+0 ");
  EXPECT_THAT(error_of([] { typed("name;ms\na;1.500\n"); }), HasSubstr("thousands"));
}

TEST(MarkerTables, AreReadAsTheirHeadingsSay) {
  for (const char* text :
       {"Section,Start,End,BPM\nA,1:02,1:05,120\n", "Name,From,To\nA,1:02,1:05\n",
        "Name,Minutes,Seconds,Duration (s)\nA,1,2,3\n",
        "Name,Start Bar,Start Beat,End Bar,End Beat\nA,32,1,33,3\n",
        "Name,Bar:Beat,End\nA,32:1,33.3\n", "Name,Time In,Time Out\nA,62,65\n",
        "Name,Time (mm:ss:ff),Finish\nA,01:02:00,01:05:00\n",
        "Name\tAnfang\tDauer\tZeitformat\nA\t62000\t3000\t1000 Hz\n",
        "62.000000000,440,3.000000000,0.8,A\n"}) {
    const MapFile map = read_map_bytes(text, {.scale = {.fps = FrameRate{}}});
    EXPECT_EQ(cue_list(build_score({.bpm = 120}, {map})), "A@62+3 ") << text;
  }
  EXPECT_THAT(error_of([] { typed("Name,Time (min:sec)\nA,1.15\n"); }), HasSubstr("colon"));
}

TEST(MarkerTables, DoNotTakeRowsForTitlesSilently) {
  EXPECT_EQ(cue_list(typed("0:00 A\n0:30 B, 2\n1:00\tC\n")), "A@0+0 B, 2@30+0 C@60+0 ");
  EXPECT_EQ(read_map_bytes("sword 1.2\naxe,2.4\nbow,3.5\n", {}).warnings.at(0).line, 1);
}

TEST(BeatLists, AreReadAsSpreadsheetsSaveThem) {
  for (const char* text :
       {"0.5,1\n1,2\n1.5,3\n2,1\n2.5,2\n", "0.5 1 1\n1 1 2\n1.5 1 3\n2 2 1\n2.5 2 2\n",
        "0,5;1\n1;2\n1,5;3\n2;1\n2,5;2\n"}) {
    const Score score = build_score({}, {read_beat_list(text, {})});
    EXPECT_EQ(quarter_list(score, 3) + meter_list(score), "0.5 1 1.5 3/4@0 ") << text;
  }
}

TEST(MarkerTables, KeepExtraColumnsAsPayload) {
  EXPECT_EQ(sample("json/unreal.json").cues.all()[0].payload,
            (Payload{{"Aim.X", "1"}, {"Aim.Y", "2"}, {"Name", "Row_0"}}));
  EXPECT_EQ(sample("table/audacity.txt").cues.all()[1].payload.at("high_hz"), "400.000000");
}

TEST(MarkerTables, NameTheOptionThatSettlesADoubt) {
  EXPECT_THAT(error_of([] { sample("table/premiere.csv"); }),
              testing::AllOf(HasSubstr("premiere.csv:2: "), HasSubstr("--fps")));
  EXPECT_THAT(error_of([] { sample("table/reaper-bars.csv"); }),
              testing::AllOf(HasSubstr("bars.csv:2: "), HasSubstr("--bpm")));
  EXPECT_THAT(error_of([] { typed("a,48000\nb,96000\n", {.song_length = 60s}); }),
              HasSubstr("--time-unit"));
  EXPECT_EQ(cue_list(typed("a,48000\n", {.scale = {TimeUnit::samples, {}, SampleRate{}}})),
            "a@1+0 ");
  EXPECT_EQ(cue_list(typed("caf\xE9,2\n", {.encoding = "windows-1252"})), "café@2+0 ");
  EXPECT_EQ(
      cue_list(typed("a,01:00:02:00\n", {.scale = {.fps = FrameRate{}}, .start = "01:00:00:00"})),
      "a@2+0 ");
}

TEST(Timecode, DropsFramesSoThatTenMinutesAreNearlyExact) {
  const TimeScale scale{.fps = parse_frame_rate("29.97")};
  EXPECT_NEAR(to_seconds(parse_clock_cell("00;10;00;00", scale)), 17'982 * 1.001 / 30, 1e-8);
  EXPECT_NEAR(to_seconds(parse_clock_cell("00;01;00;02", scale)), 1800 * 1.001 / 30, 1e-8);
  EXPECT_NEAR(to_seconds(parse_clock_cell("00:10:00:00", scale)), 600.6, 1e-8);
}

TEST(MidiFiles, GiveTempoMeterMarkersAndChosenNotes) {
  const Score score = sample("midi/duel.mid");
  EXPECT_EQ(quarter_list(score, 6), "0 0.5 1 1.5 2 3 ");
  EXPECT_EQ(meter_list(score), "4/4@0 3/4@4 ");
  EXPECT_EQ(cue_list(score), "sword@0.5+0 Slow@2+0 ");
  for (const char* track : {"drums", "2", "ch10", "all"}) {
    const Score played = sample("midi/duel.mid", {.note_tracks = {track}});
    EXPECT_EQ(cue_list(played), "sword@0.5+0 note/Drums/36@1+0.25 Slow@2+0 ");
    EXPECT_EQ(played.cues.all()[1].payload.at("velocity"), "100");
  }
  EXPECT_THAT(error_of([] { sample("midi/duel.mid", {.note_tracks = {"bass"}}); }),
              HasSubstr("2 'Drums'"));
}

TEST(Charts, GiveTheBeatsThatTheirGamesPlay) {
  const Score osu = sample("osu/duel.osu");
  EXPECT_EQ(quarter_list(osu, 6), "0.25 0.75 1.25 1.75 2.1 2.35 ");
  EXPECT_EQ(meter_list(osu), "4/4@0 3/4@4 ");
  const Score ssc = sample("stepmania/duel.ssc");
  EXPECT_EQ(quarter_list(ssc, 8), "0.25 0.75 1.55 2.05 2.05 2.05 2.55 3.55 ");
  EXPECT_EQ(cue_list(ssc), "Slow@2.55+0 ");
  EXPECT_EQ(quarter_list(sample("stepmania/duel.sm"), 5), "0 0.5 0.5 0.5 1 ");
  const Score chart = sample("chart/duel.chart");
  EXPECT_EQ(quarter_list(chart, 6), "0.25 0.75 1.25 1.75 2.25 3.25 ");
  EXPECT_EQ(meter_list(chart) + cue_list(chart), "4/4@0 6/8@4 Slow@2.25+0 ");
  const Score beats = sample("beats/duel.beats");
  EXPECT_EQ(quarter_list(beats, 4), "0.8 1.32 1.8 2.3 ");
  EXPECT_EQ(meter_list(beats), "3/4@0 4/4@3 ");
}

TEST(Charts, FireEveryBeatOnceThroughStopsAndWarps) {
  Stage stage;
  const Log& beats = stage.watch("beat/main/");
  stage.load(silent(sample("stepmania/duel.ssc")));
  stage.run_to(4);
  EXPECT_THAT(frames_of(beats),
              ElementsAre(12'000, 36'000, 74'400, 98'400, 98'400, 98'400, 122'400, 170'400));
}

TEST(AudioChunks, GiveMarkersLoopAndTempo) {
  const Region loop{25ms, song_time(0.0875)};
  EXPECT_EQ(read_map(kSamples / "chunks/marked.wav").loop, loop);
  EXPECT_EQ(read_map(kSamples / "chunks/marked.aiff").loop, loop);
  const Score wav = sample("chunks/marked.wav");
  EXPECT_EQ(meter_list(wav) + cue_list(wav), "3/4@0 sword@0.01+0 Tail@0.05+0.02 ");
  EXPECT_EQ(wav.tempo->bpm_at({}), 140);
  EXPECT_EQ(cue_list(sample("chunks/marked.aiff")), "in@0.025+0 out@0.0875+0 ");
}

TEST(Maps, PastALimitAreRefused) {
  EXPECT_THAT(error_of([] { typed(std::string(kMostMarks + 1, '\n') + "a,1"); }),
              HasSubstr("5,000,000"));
  EXPECT_THAT(error_of([] { typed("[{\"a\":" + std::string(40, '[')); }), HasSubstr("32"));
  const Folder folder;
  std::filesystem::resize_file(folder.write("big.csv", "a,1"), 256'000'001);
  EXPECT_THAT(error_of([&] { read_map(folder.path("big.csv")); }), HasSubstr("256 MB"));
}

TEST(Fuzzing, FindingsAndTruncatedSamplesAreReadOrRefused) {
  for (const auto& entry : fuzz_targets()) {
    const auto survive = [&](std::string_view bytes) {
      EXPECT_NO_THROW(error_of([&] { entry.second(bytes); })) << entry.first << ": " << bytes;
    };
    for (const auto& file : std::filesystem::directory_iterator(kSamples / entry.first)) {
      const std::string bytes = read_bytes(file);
      for (std::size_t size = 0; size < bytes.size(); size += 3) {
        survive(bytes.substr(0, size));
      }
    }
    std::error_code none;
    for (const auto& file :
         std::filesystem::directory_iterator(kSamples / "../fuzz/findings" / entry.first, none)) {
      survive(read_bytes(file));
    }
  }
}

}  // namespace
}  // namespace beatd::test
