#include "support/stage.hpp"

namespace beatd::test {
namespace {

std::vector<double> points(const Score& score, std::string_view grid, double from, double to) {
  std::vector<double> seconds;
  for (const auto& point :
       grid_points(score, words::parse_grid(grid), {song_time(from), song_time(to)})) {
    seconds.push_back(std::round(to_seconds(point.time) * 1e4) / 1e4);
  }
  return seconds;
}

TEST(Scores, APickupIsBarZero) {
  const Score score{TempoMap{120, 1.2}, MeterMap{}, {}};
  EXPECT_THAT(points(score, "beat", 0, 1.3), ElementsAre(0.2, 0.7, 1.2));
  const BeatPlace place = score.meters.place_at(score.tempo->quarter_at(200ms));
  EXPECT_EQ(std::tuple(place.beat_index, place.bar, place.beat_in_bar), std::tuple(-2, 0, 3));
}

TEST(Scores, ANegativeOffsetStartsInsideABar) {
  EXPECT_THAT(points({TempoMap{120, -0.6}, MeterMap{}, {}}, "bar", 0, 4), ElementsAre(1.4, 3.4));
}

TEST(Scores, AChangeOfMeterInsideABarCutsItShort) {
  Score score = score_at(60);
  score.meters.change({6.5}, Meter{3, 4});
  EXPECT_THAT(points(score, "bar", 0, 13), ElementsAre(0, 4, 6.5, 9.5, 12.5));
  EXPECT_THAT(points(score, "beat", 5, 8), ElementsAre(5, 6, 6.5, 7.5));
  EXPECT_THAT(points(score, "2n", 3, 9), ElementsAre(4, 6, 6.5, 8.5));
  EXPECT_EQ(score.meters.place_at({6.25}).phase, 0.5);
  EXPECT_EQ(score.time_of(BarBeat{4, 2.5}), 11s);
}

TEST(Scores, TimeAndQuartersAreInverseThroughRamps) {
  TempoMap tempo(100, 0.3);
  tempo.change({8}, 200, true);
  tempo.change_at_time(10, 50, true);
  EXPECT_NEAR(tempo.sections().back().seconds, 10, 1e-9);
  for (int step = -10; step < 100; ++step) {
    EXPECT_NEAR(tempo.quarter_at(tempo.time_of({step * 0.37})).count, step * 0.37, 1e-9);
  }
}

TEST(Scores, BadTemposAreRefused) {
  for (const double bpm : {0.0, -1.0, std::nan(""), HUGE_VAL}) {
    EXPECT_THAT(error_of([&] { TempoMap{bpm}; }), HasSubstr("BPM"));
  }
}

TEST(Grids, CoverEveryNoteFromWholeToSixtyFourthPlainDottedAndTriplet) {
  for (int value = 1; value <= 64; value *= 2) {
    for (const auto& [letter, factor] : {std::pair{'n', 1.0}, {'d', 1.5}, {'t', 2.0 / 3}}) {
      const auto found = points(score_at(60), fmt::format("{}{}", value, letter), 0, 48);
      EXPECT_EQ(found.size(), std::lround(12 * value / factor));
      EXPECT_NEAR(found[1], 4 * factor / value, 1e-4);
    }
  }
}

TEST(Grids, TakeBarsSwingAndOffset) {
  EXPECT_THAT(points(score_at(120), "2bars", 1, 13), ElementsAre(4, 8, 12));
  EXPECT_THAT(points(score_at(60), "8n,swing=0.6", 0, 2), ElementsAre(0, 0.6, 1, 1.6));
  EXPECT_THAT(points(score_at(60), "8n,swing=0.6,offset=16n", 0, 1.5),
              ElementsAre(0.25, 0.85, 1.25));
  EXPECT_THAT(points(score_at(60), "bar,offset=-4n", 0, 8), ElementsAre(3, 7));
  EXPECT_THAT(points(Score{}, "beat", 0, 8), IsEmpty());
}

TEST(Features, ANoteEndsButAChordHolds) {
  const Feature note{FeatureKind::note, 2, 0, {69, 0.5F}, {song_time(1)}};
  EXPECT_FALSE(note.read_at(song_time(0.9), 1));
  EXPECT_EQ(note.read_at(song_time(1.4), 2).value_or(Reading{}).label, "A5");
  EXPECT_FALSE(note.read_at(song_time(1.6), 1));
  const Feature chord{FeatureKind::chord, 2, 0, {9, 1}, {song_time(1)}};
  EXPECT_EQ(chord.read_at(song_time(60), 1).value_or(Reading{}).label, "Am");
}

}  // namespace
}  // namespace beatd::test
