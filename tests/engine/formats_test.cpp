#include "fuzz/targets.hpp"
#include "input/files.hpp"
#include "support/folder.hpp"
#include "support/samples.hpp"
#include "support/stage.hpp"

namespace beatd::test {
namespace {

TEST(MarkerTables, OfEveryToolGiveTheSameCues) {
  for (const char* name : {"table/reaper.csv", "table/reaper-bars.csv", "table/audacity.txt",
                           "table/audition.csv", "table/premiere.csv", "table/unreal.csv",
                           "table/typed.csv", "table/chapters.txt", "json/unreal.json"}) {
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
  EXPECT_EQ(read_map_bytes("O:00 Intro\n0:30 Verse\n1:00 End\n", {}).warnings.at(0).line, 1);
}

TEST(MarkerTables, WithTwoPlausibleReadingsAreRefused) {
  for (const auto& [text, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {"Cue,Time,Timecode\na,3,00:00:02:12\n", "--time-column"},
           {"Cue,Time,Trigger\na,3,00:00:02:12\n", "--time-column"},
           {"Cue,Position,Time\na,1:06,3\n", "--time-column"},
           {"Cue,Start,Time\na,5,5\nb,9,2\n", "--time-column"},
           {"Cue,When,Time\nA,0:01,3\nB,0:04,2\n", "--time-column"},
           {"Go,In,Out\n0:01,3,4\n0:04,2,5\n", "--time-column"},
           {"Cue,Time,Out\nA,0:01,3\n", "an end or a fade"},
           {"Cue,Time (m.ss)\nA,0.05\n", "colon"},
           {"Fixture,Channel\nPar,12\nSpot,14\n", "--time-column"},
           {"1,Intro\n2,Verse\n3,Chorus\n", "numbers of the rows"},
           {"0.5,1,0,0\n1.5,0,1,0\n", "several columns"},
           {"1000\n0100\n0010\n0000\n", "no cues"},
           {"4\n0\n2\n", "whole numbers"},
           {"1 0 0 1\n0 1 1 0\n", "no cues"},
           {"First song 3:20\nSecond song 2:55\n", "lengths"},
           {"name,time\n", "gives no cues"},
           {"[]", "gives no cues"},
           {"WEBVTT\n", "gives no cues"}}) {
    EXPECT_THAT(error_of([&, table = text] { typed(table, {.scale = {.fps = FrameRate{}}}); }),
                HasSubstr(cause))
        << text;
  }
}

TEST(MarkerTables, WithOneReadingAreTakenAndDescribed) {
  for (const char* text :
       {"01. 0:02 a\n02. 0:08 b\n", "1) a - 0:02\n2) b – 0:08\n", "1 0:02 a\n2 0:08 b\n",
        "- (0:02) a\n- (0:08) b\n", "a    0:02\nb    0:08\n", "1,a,0:02\n2,b,0:08\n",
        "2.0 a\n8.0 b\n", "Naam;Tijd\na;0:02\nb;0:08\n", "name,s,ms\na,2,2000\nb,8,8000\n",
        "Cue,Song Time,What\na,0:02,x\nb,0:08,y\n", "name,time,fade\na,2,0:05\nb,8,0:03\n",
        "name,time,clock\na,2,0:02\nb,8,0:08\n"}) {
    EXPECT_EQ(cue_list(typed(text)), "a@2+0 b@8+0 ") << text;
  }
  const MapFile chosen =
      read_map_bytes("Cue,Time,When (ms)\na,3,2000\n", {.time_column = "WHEN (ms)"});
  EXPECT_EQ(cue_list(build_score({}, {chosen})), "a@2+0 ");
  EXPECT_EQ(chosen.reading, "'Cue' is name, 'When (ms)' is time; plain numbers are milliseconds");
  EXPECT_EQ(cue_list(typed("time,bpm,Remarks\nbar 1,120,checked\n")), "");
}

TEST(ForeignFormats, AreNamedWithWhatToBringInstead) {
  using namespace std::string_view_literals;
  for (const auto& [bytes, name] : std::initializer_list<std::pair<std::string_view, const char*>>{
           {"FLhd\6\0\0\0"sv, "FL Studio"},
           {"PK\3\4\0\0xl/workbook.xml"sv, "Excel"},
           {"PK\3\4\0\0a [Hard].osu"sv, ".osz"},
           {"PMAI\0\0"sv, "Rekordbox"},
           {"SMF2CLIP\0"sv, "MIDI 2.0"},
           {"\x91\0\2\xF3 1,2"sv, "binary file"},
           {"a\0,\0001\0"sv, "--encoding utf-16le"},
           {R"({"_version":"2.0.0","_notes":[{"_time":4}]})", "beats-from-0"},
           {"title=a\nt=120\n--\n0000|00|--\n1000|00|--\n", "K-Shoot"},
           {"#PLAYLEVEL 3\n#WAV01 a.wav\n#00111:0101\n", "BMS"},
           {"<?xml version='1.0'?><!DOCTYPE fcpxml><fcpxml/>", "Final Cut"},
           {"<?xml version='1.0'?><marks><m t='1'/></marks>", "of the kind 'marks'"}}) {
    EXPECT_THAT(error_of([file = bytes] { typed(file); }), HasSubstr(name));
  }
}

TEST(BeatLists, WithNoFirstBeatAreAPickup) {
  EXPECT_EQ(quarter_list(build_score({}, {read_beat_list("0.5 2\n1 3\n1.5 4\n", {})}), 1), "2 ");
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
