#include "runtime/feeds.hpp"

#include "support/stage.hpp"

namespace beatd::test {
namespace {

class Subscriptions : public testing::Test {
 protected:
  Subscriptions() {
    stage.load(silent(score_at(120, {cue("attack/axe", 1)})));
    stage.run_to(0.1);
    for (const Selector& plain : musical_selectors()) {
      feeds.always_send(plain.kind, stage.timeline(), at(0.1));
    }
  }

  void subscribe(const std::string& prefix) { feeds.subscribe(prefix, stage.timeline(), at(0.1)); }
  std::vector<std::string> sent_by(double seconds) {
    std::vector<std::string> topics;
    for (const auto& message : feeds.poll(stage.timeline(), at(seconds))) {
      topics.push_back(fmt::format("{}{}", message.event.topic(), message.event.sequence()));
    }
    return topics;
  }

  Stage stage;
  Feeds feeds;
};

TEST_F(Subscriptions, ThatOverlapSendOnceAndWorkStopsWithTheLast) {
  const std::size_t idle = feeds.size();
  subscribe("lead/350ms/cue/");
  subscribe("lead/350ms/cue/main/attack/");
  EXPECT_THAT(sent_by(1), ElementsAre("beat/main/1", "lead/350ms/cue/main/attack/axe/1",
                                      "beat/main/2", "cue/main/attack/axe/1"));
  feeds.unsubscribe("lead/350ms/cue/");
  EXPECT_EQ(feeds.size(), idle + 1);
  feeds.unsubscribe("lead/350ms/cue/main/attack/");
  EXPECT_EQ(feeds.size(), idle);
}

TEST_F(Subscriptions, StartNothingUntilTheyNameALeadAndAKind) {
  const std::size_t idle = feeds.size();
  for (const auto* prefix : {"", "lead/", "lead/350ms/", "lead/350ms/cu", "lead/1s/grid/", "grid/",
                             "revised/350ms/cue/", "beat/main/", "status/"}) {
    subscribe(prefix);
  }
  EXPECT_EQ(feeds.size(), idle);
  subscribe("grid/8n/main/");
  EXPECT_THAT(sent_by(0.3), ElementsAre("grid/8n/main/1"));
}

TEST_F(Subscriptions, ThatMakeNoSenseAreRefused) {
  EXPECT_THAT(error_of([&] { subscribe("lead/350/beat/"); }), HasSubstr("not a lead"));
  EXPECT_THAT(error_of([&] { subscribe("lead/11s/beat/"); }), HasSubstr("within 10 s"));
  EXPECT_THAT(error_of([&] { subscribe("lead/1s/boat/"); }), HasSubstr("not a kind"));
  EXPECT_THAT(error_of([&] { subscribe("grid/5n/"); }), HasSubstr("not a grid"));
}

}  // namespace
}  // namespace beatd::test
