#include <zlib.h>

#include "input/files.hpp"
#include "support/samples.hpp"
#include "support/stage.hpp"

namespace beatd::test {
namespace {

double seconds_at(const Score& score, double quarter) {
  return to_seconds(score.tempo->time_of(Quarters{quarter}));
}

/// `head`, and then `piece` many times.
std::string gzipped(const std::string& head, std::string piece, int times) {
  z_stream stream{};
  deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_RLE);
  std::string packed(4'000'000, '\0');
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  const auto add = [&](std::string text, int flush) {
    stream.next_in = reinterpret_cast<Bytef*>(text.data());
    stream.avail_in = static_cast<uInt>(text.size());
    const std::size_t before = stream.total_out;
    deflate(&stream, flush);
    return packed.substr(before, stream.total_out - before);
  };
  // After a full flush a block stands alone, so one can be repeated in place of packing them all.
  std::string bytes = add(head, Z_FULL_FLUSH);
  const std::string block = add(std::move(piece), Z_FULL_FLUSH);
  for (int count = 0; count < times; ++count) {
    bytes += block;
  }
  bytes += add("", Z_FINISH);
  deflateEnd(&stream);
  return bytes;
}

TEST(ReaperProjects, GiveTempoMetersMarkersAndRegions) {
  const Score score = sample("reaper/duel.rpp");
  EXPECT_EQ(cue_list(score), "sword@1.5+0 The \"big\" chorus@8+8 剑 é@66.2+0 ");
  EXPECT_EQ(meter_list(score), "4/4@0 3/4@4 6/8@7 ");
  // From 60 to 120 BPM in two seconds, so that t + t²/4 beats have passed after t.
  for (const double beats : {0.0, 0.5, 1.0, 2.0, 3.0}) {
    EXPECT_NEAR(seconds_at(score, 4 + beats), 2 + 2 * (std::sqrt(1 + beats) - 1), 1e-8);
  }
  EXPECT_NEAR(seconds_at(score, 9), 5, 1e-8);
  const Score later = sample("reaper/duel.rpp", {.start = "1s"});
  EXPECT_EQ(quarter_list(later, 2) + cue_list(later).substr(0, 12), "-1 -0.5 sword@0.5+0 ");
}

TEST(ReaperProjects, SayWhatWouldMisplaceThem) {
  const auto project = [](const std::string& line) {
    return "<REAPER_PROJECT\nTEMPO 90 4 4\n" + line + "\n>\n";
  };
  EXPECT_THAT(read_map_bytes(project("RENDER_RANGE 0 4 9"), {}).warnings.at(0).text,
              HasSubstr("--map-start"));
  EXPECT_THAT(error_of([&] { typed(project("<TRACK")); }), HasSubstr("cut short"));
  EXPECT_THAT(error_of([&] { typed(project("MARKER 1 soon a 0")); }), HasSubstr("'soon'"));
}

TEST(LiveSets, OfEveryVersionGiveTempoMetersAndLocators) {
  for (const char* name : {"live/duel-12.als", "live/duel-12.xml", "live/duel-9.xml"}) {
    const Score score = sample(name);
    EXPECT_EQ(quarter_list(score, 8), "0 0.5 1 1.5 2 3 4 5 ") << name;
    EXPECT_EQ(meter_list(score), "4/4@0 3/4@4 6/8@7 ");
    const double ramp = 15.0 / 60 + 15.0 / 75 + 15.0 / 90 + 15.0 / 105;
    EXPECT_NEAR(seconds_at(score, 9), 5 + ramp + 0.5, 1e-8);
    EXPECT_EQ(cue_list(score), fmt::format("sword@1.5+0 剑 & é@{:g}+0 ", 5 + ramp));
    EXPECT_EQ(score.cues.all()[1].payload.at("note"), "loud");
  }
}

TEST(LiveSets, PastALimitAreRefused) {
  const auto refusal = [](const std::string& bytes) { return error_of([&] { typed(bytes); }); };
  const std::string head = "<?xml version='1.0'?><Ableton>";
  EXPECT_THAT(refusal(gzipped(head, std::string(1'000'000, ' '), 501)), HasSubstr("500 MB"));
  EXPECT_THAT(refusal(head + "<a b='" + std::string(40'000'000, 'c')), HasSubstr("32 MB"));
  std::string nested = head;
  for (int depth = 0; depth < 300; ++depth) {
    nested += "<a>";
  }
  EXPECT_THAT(refusal(nested), HasSubstr("256"));
  EXPECT_THAT(refusal("<?xml version='1.0'?><!DOCTYPE Ableton [<!ENTITY a 'b'>]><Ableton/>"),
              HasSubstr("DOCTYPE"));
  EXPECT_THAT(refusal(read_bytes(kSamples / "live/duel-12.als").substr(0, 300)),
              HasSubstr("cut short"));
  EXPECT_THAT(refusal(gzipped("a,1\n", "b,2\n", 1)), HasSubstr("unpack it"));
}

TEST(ResolveMarkers, AreAlikeInBothExportsAndAskForTheirStart) {
  const TimeScale scale{.fps = FrameRate{50}};
  for (const char* name : {"edl/duel.edl", "table/resolve.csv"}) {
    const Score score = sample(name, {.scale = scale, .start = "01:00:00:00"});
    EXPECT_EQ(cue_list(score), "sword@1.5+0 Chorus@8+8 剑 é@66.2+0 ") << name;
    EXPECT_EQ(score.cues.all()[1].payload.at("Notes"), "loud");
    EXPECT_EQ(score.cues.all()[1].payload.at("Color"), "Red");
    EXPECT_THAT(error_of([&] { sample(name); }), HasSubstr("--fps"));
    EXPECT_THAT(error_of([&] { sample(name, {.scale = scale, .song_length = 90s}); }),
                HasSubstr("--map-start"));
  }
  const Score dropped = typed(
      "FCM: DROP FRAME\n001 A V C 00:10:00:00 00:10:00:01 00:10:00:00 00:10:00:01\n|M:a |D:1\n",
      {.scale = {.fps = parse_frame_rate("29.97")}});
  EXPECT_EQ(cue_list(dropped), "a@599.999+0 ");
}

TEST(Captions, AreSpansNamedByTheirText) {
  for (const char* name : {"subtitles/duel.srt", "subtitles/duel.vtt"}) {
    const Score score = sample(name);
    EXPECT_EQ(cue_list(score), "Draw your sword@1.5+0.5 1984@8+8 剑 é@66.2+0.8 ") << name;
    EXPECT_EQ(score.cues.all()[0].payload.at("text"), "Draw your\nsword");
  }
  EXPECT_EQ(sample("subtitles/duel.vtt").cues.all()[0].payload.at("voice"), "Ann");
  EXPECT_EQ(cue_list(sample("lyrics/duel.lrc")),
            "Draw your sword@1.5+0.5 剑 é@8+8 Draw your sword@16+0.5 ");
  EXPECT_EQ(cue_list(typed("[00:01.00]a\n", {.song_length = 9s})), "a@1+8 ");
  EXPECT_THAT(error_of([] { typed("1\n0:01,0 --> 0:02,0\na\n\n2\n0:03,0 -> 0:04,0\nb\n"); }),
              HasSubstr("-->"));
}

TEST(Captions, LoseOnlyTheirMarkup) {
  for (const auto& [written, text] : std::initializer_list<std::pair<std::string, std::string>>{
           {" \nhello<00:00:01.500><c> world</c>", "hello world"},
           {"<i>I <3 you</i> <laughs>", "I <3 you <laughs>"},
           {"<< Bonjour >>", "<< Bonjour >>"},
           {"<v.loud Mary>it&#39;s &quot;&#xE9;&quot; R&B; &amp;", "it's \"é\" R&B; &"}}) {
    EXPECT_EQ(typed("WEBVTT\n\n00:01.000 --> 00:02.000\n" + written).cues.all()[0].name, text);
  }
}

TEST(CueSheets, GiveASpanForEachTrack) {
  EXPECT_EQ(cue_list(sample("cue_sheet/duel.cue", {.song_length = 70s})),
            "sword@0+8.2 剑 é@8.2+57.8 Track 03@66+4 ");
  EXPECT_EQ(read_map(kSamples / "cue_sheet/duel.cue").audio, "the duel.wav");
  EXPECT_THAT(
      error_of([] { typed("FILE a WAVE\nTRACK 01 AUDIO\nINDEX 01 00:00:00\nFILE b WAVE"); }),
      HasSubstr("several audio files"));
}

}  // namespace
}  // namespace beatd::test
