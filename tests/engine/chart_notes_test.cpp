#include "import/file_names.hpp"
#include "support/samples.hpp"
#include "support/stage.hpp"

namespace beatd::test {
namespace {

MapOptions notes_of(const std::string& difficulty) {
  return {.note_tracks = {"all"}, .difficulty = difficulty};
}

std::string first_warning(std::string_view text) {
  const MapFile map = read_map_bytes(text, {});
  return map.warnings.empty() ? "" : map.warnings[0].text;
}

TEST(ChartNotes, AreAlikeInEveryGame) {
  for (const char* name :
       {"osu/mania.osu", "stepmania/notes.sm", "chart/notes.chart", "midi/notes.mid"}) {
    const Score score = sample(name, notes_of("HARD"));
    EXPECT_EQ(cue_list(score), "note/0@0+0 note/3@0.5+1 note/1@2.25+0 ") << name;
    EXPECT_EQ(score.cues.all()[0].payload, (Payload{{"kind", "tap"}})) << name;
    EXPECT_EQ(score.cues.all()[1].payload, (Payload{{"kind", "hold"}})) << name;
    EXPECT_EQ(cue_list(sample(name)), "") << name;
    EXPECT_THAT(error_of([&] { sample(name, notes_of("Insane")); }), HasSubstr("Hard")) << name;
  }
}

TEST(ChartNotes, AreChosenByLevelAndPart) {
  const auto about = [](const char* name) { return read_map(kSamples / name).about; };
  EXPECT_THAT(about("stepmania/notes.sm").difficulties,
              ElementsAre("dance-double/Hard", "Hard", "Easy"));
  EXPECT_THAT(about("chart/notes.chart").difficulties, ElementsAre("Expert", "Hard", "Drums/Hard"));
  EXPECT_THAT(about("midi/notes.mid").difficulties, ElementsAre("Hard", "Expert"));
  EXPECT_THAT(about("midi/duel.mid").difficulties, ElementsAre());
  for (const char* name : {"osu/mania.osu", "stepmania/notes.sm", "chart/notes.chart"}) {
    EXPECT_EQ(about(name).title + " by " + about(name).artist, "Duel by The Blades");
    EXPECT_EQ(about(name).preview, 1500ms);
  }
  const auto first = [](const char* name, const char* difficulty) {
    return Cue(sample(name, notes_of(difficulty)).cues.all()[0]);
  };
  EXPECT_EQ(first("stepmania/notes.sm", "dance-double hard").name, "note/7");
  EXPECT_EQ(first("stepmania/notes.sm", "easy").payload.at("kind"), "mine");
  EXPECT_EQ(first("chart/notes.chart", "HardDrums").payload.at("modifier"), "cymbal");
  EXPECT_EQ(first("chart/notes.chart", "ExpertSingle").payload.at("modifier"), "tapped");
  EXPECT_EQ(first("osu/mania.osu", "").name, "note/0");
  EXPECT_THAT(error_of([&] { first("chart/notes.chart", ""); }), HasSubstr("several"));
}

TEST(OsuBeatmaps, TimeSlidersByTheirSpeed) {
  const Score score = typed(
      "osu file format v14\n[Difficulty]\nSliderMultiplier:2\n[TimingPoints]\n0,500\n2000,-50\n"
      "3000,250\n[HitObjects]\n9,8,0,2,0,L|1:1,2,100\n9,8,2000,6,0,L|1:1,1,200\n"
      "9,8,3000,2,0,L|1:1,1,200\n9,8,4000,12,0,5500\n",
      notes_of(""));
  EXPECT_EQ(cue_list(score), "note/0@0+0.5 note/0@2+0.25 note/0@3+0.25 note/0@4+1.5 ");
  EXPECT_EQ(score.cues.all()[3].payload, (Payload{{"kind", "spinner"}, {"x", "9"}, {"y", "8"}}));
}

TEST(OsuBeatmaps, HaveOneBeatAtAPointThatOnlyPutsItRight) {
  for (const int at : {1970, 1999, 2001, 2012, 2040}) {
    const Score score =
        typed(fmt::format("osu file format v14\n[TimingPoints]\n0,500\n{},500", at));
    EXPECT_EQ(score.time_of(BarBeat{2}), std::chrono::milliseconds{at});
  }
  EXPECT_THAT(first_warning("osu file format v14\n[TimingPoints]\n0,NaN\n9,500"),
              HasSubstr("left out"));
}

TEST(Charts, WarnOfATempoThatIsTooSlowToKeep) {
  for (const char* text : {"osu file format v14\n[TimingPoints]\n0,120000", "#BPMS:0=120,4=0.5;",
                           "[Song]\n[SyncTrack]\n0 = B 500"}) {
    EXPECT_THAT(first_warning(text), HasSubstr("0.5 BPM is below")) << text;
  }
}

TEST(StepManiaCharts, BringTheirOwnTimingWhenChosen) {
  const std::string song = "#BPMS:0=120;#STOPS:1=1;#NOTEDATA:;#DIFFICULTY:Easy;#NOTES:1000;";
  const std::string both = song + "#NOTEDATA:;#DIFFICULTY:Hard;#BPMS:0=120,2=60;#NOTES:1000;";
  EXPECT_EQ(quarter_list(typed(both, {.difficulty = "hard"}), 4), "0 0.5 1 2 ");
  EXPECT_EQ(quarter_list(typed(both, {.difficulty = "easy"}), 4), "0 0.5 2 2.5 ");
  EXPECT_EQ(quarter_list(typed(both), 4), "0 0.5 2 2.5 ");
  EXPECT_THAT(first_warning(both), HasSubstr("--difficulty"));
  EXPECT_EQ(first_warning(song + "#NOTEDATA:;#BPMS:0.0=120.0;#STOPS:1=1;"), "");
}

TEST(StepManiaCharts, CallTheNotesFakeThatTheGameDoesNotJudge) {
  const Score score = typed(
      "#BPMS:0=120;#FAKES:1=1;#WARPS:3=3;#STOPS:4=1;#NOTEDATA:;#DIFFICULTY:Edit;#DESCRIPTION:Mine;"
      "#NOTES:1\n1\n1\n1\n,\n1\n1\n1\n0\n;",
      notes_of("mine"));
  std::string kinds;
  for (const Cue& note : score.cues.all()) {
    kinds += note.payload.at("kind") + ' ';
  }
  EXPECT_EQ(kinds, "tap fake tap fake tap fake tap ");
}

TEST(FileNames, SortAsInAFileManager) {
  const std::vector<std::filesystem::path> names{"2/z.ogg", "06 b.ogg",  "6 c.ogg",  "10.ogg",
                                                 "a.ogg",   "a 2.ogg",   "B.ogg",    "b/1.ogg",
                                                 "b c.ogg", "c9x10.ogg", "c10x9.ogg"};
  EXPECT_TRUE(std::ranges::is_sorted(names, {}, natural_key));
}

}  // namespace
}  // namespace beatd::test
