// How the library gets the scores that a plan names.

#include "client/rig.hpp"

namespace beatd::test {
namespace {

class Fetching : public Rig {};

TEST_F(Fetching, AnEditAmongManyCuesFetchesOnlyWhatItChanged) {
  std::vector<Cue> cues;
  cues.reserve(100'000);
  for (int index = 0; index < 100'000; ++index) {
    cues.push_back(cue("far", 100 + index * 0.001));
  }
  stage.load(silent(score_at(120, cues)));
  std::vector<Event> log;
  const auto added = on("cue/", log);
  run_to(1);
  const std::size_t whole = std::exchange(bytes_fetched, 0);
  stage.say("add-cue near 2s");
  run_to(3);
  EXPECT_THAT(log, ElementsAre(testing::Field(&Event::name, "near")));
  EXPECT_GT(whole, 1'000'000);
  EXPECT_LT(bytes_fetched, whole / 50);
}

TEST_F(Fetching, AQueryThatFailsIsAskedAgainWhileTheOldPlanGoesOn) {
  stage.load(silent(score_at(120)));
  std::vector<Event> beats;
  std::vector<Event> cues;
  const auto on_beats = on("beat/", beats);
  const auto on_cues = on("cue/", cues);
  run_to(0.9);
  refuses_parts = true;
  stage.say("add-cue hit 3s");
  run_to(2.4);
  EXPECT_EQ(connection(), Connection::following);
  refuses_parts = false;
  run_to(3.1);
  EXPECT_FALSE(session.over());
  EXPECT_EQ(beats.back().position.beat_index - beats.front().position.beat_index + 1, beats.size());
  EXPECT_EQ(cues.size(), 1);
}

TEST(Parts, APlanIsFollowedBeforeItsFeaturesHaveCome) {
  Score score = score_at(120, {cue("hit", 1)});
  score.features["bands"] =
      Feature::finished({FeatureKind::bands, 8, 50, std::vector(400'000, 0.5F)});
  Conductor conductor({}, 0);
  conductor.submit({.steps = {{action::Load{show_of(silent(score))}}}});
  const EncodedPlan encoded(*conductor.plan(), nullptr);
  client::PartStore store;
  PartPager pager;
  const auto fetch = [&](bool features) {
    int pages = 0;
    for (; const auto query = store.query_for(encoded.message(), features); ++pages) {
      store.take(pager.answer(*query, encoded));
    }
    return pages;
  };
  const auto assembled = [&] {
    return store.assemble(encoded.message()).players[0].voices[0].segment->score;
  };

  EXPECT_EQ(fetch(false), 2);
  EXPECT_EQ(assembled()->cues.all().size(), 1);
  EXPECT_THAT(assembled()->features, IsEmpty());
  EXPECT_EQ(fetch(true), 7);
  EXPECT_EQ(assembled()->features.at("bands")->values, score.features["bands"]->values);
}

}  // namespace
}  // namespace beatd::test
