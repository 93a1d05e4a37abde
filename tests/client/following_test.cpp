#include "client/rig.hpp"
#include "playhead.hpp"
#include "support/random_commands.hpp"

namespace beatd::test {
namespace {

class Following : public Rig {
 protected:
  Following() { stage.load(silent(score_at(120, {cue("span", 1, 4), cue("hit", 10)}))); }

  [[nodiscard]] std::vector<double> times() const {
    std::vector<double> seconds;
    seconds.reserve(log.size());
    for (const Event& event : log) {
      seconds.push_back(std::round(to_seconds(event.local_time - local(0)) * 1e6) / 1e6);
    }
    return seconds;
  }
  std::optional<Position> position() {
    return client::position_now(follower->views(), "main", now);
  }

  std::vector<Event> log;
};

TEST_F(Following, AfterAHitchTheGameCatchesUpInOrderOrSkips) {
  std::vector<Event> skipping;
  run_to(0.9);
  const auto all = on("beat/main/", log);
  const auto last = on("beat/main/", skipping, {.after_hitch = AfterHitch::skip});
  run_to(2.1, false);
  poll();
  EXPECT_THAT(times(), ElementsAre(1, 1.5, 2));
  EXPECT_TRUE(std::ranges::none_of(log, &Event::late));
  ASSERT_EQ(skipping.size(), 1);
  EXPECT_EQ(skipping[0].position.beat_index, 4);
}

TEST_F(Following, ALeadCanBeChangedWhileRunning) {
  run_to(0.1);
  auto beats = on("beat/", log);
  run_to(0.6);
  beats.set_lead(1s);
  run_to(1.1);
  beats.set_lead(0s);
  run_to(2.6);
  EXPECT_THAT(times(), ElementsAre(0.5, 1, 1.5, 2, 2.5));
  EXPECT_TRUE(log[1].late && log[2].late && !log[3].late);
}

TEST_F(Following, ThroughAnOutageBeatsGoOnAndNoneIsDoubled) {
  run_to(0.9);
  const auto beats = on("beat/", log);
  network_up = false;
  run_to(5.9);
  EXPECT_EQ(connection(), Connection::coasting);
  EXPECT_TRUE(log.back().unconfirmed);
  network_up = true;
  run_to(7.1);
  EXPECT_THAT(times(), ElementsAre(1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 5.5, 6, 6.5, 7));
  EXPECT_FALSE(log.back().unconfirmed);
}

TEST_F(Following, CoastingEndsWithThePlan) {
  run_to(0.1);
  network_up = false;
  run_to(25);
  EXPECT_EQ(connection(), Connection::none);
  EXPECT_FALSE(position());
}

TEST_F(Following, ALostPlanIsAskedForAtTheNextHeartbeat) {
  run_to(0.1);
  loses_plans = true;
  stage.say("pause");
  run_to(0.7);
  EXPECT_EQ(position()->state, PlayState::paused);
}

TEST_F(Following, AGoodbyeOrALostDeviceCancelsWhatWasAnnounced) {
  const auto hit = on("lead/2s/cue/main/hit/", log);
  run_to(8.3);
  device_running = false;
  run_to(8.6);
  ASSERT_EQ(log.size(), 2);
  EXPECT_EQ(log[1].revision, Revision::cancelled);
  EXPECT_FALSE(position());
  session.on_event(status_event("goodbye"), now);
  EXPECT_TRUE(session.over());
}

TEST_F(Following, ALateJoinerKnowsThePositionAndTheActiveSpans) {
  stage.run_to(3);
  run_to(3);
  EXPECT_NEAR(position()->seconds, 3, 1e-9);
  const client::ViewCell::Reader view(follower->views());
  const auto spans = active_spans(*view->plan(), view->known.timeline.clock,
                                  Selector::all(EventKind::cue), view->frame_shown(now));
  ASSERT_EQ(spans.size(), 1);
  EXPECT_EQ(spans[0].heard_at, at(1));
}

TEST_F(Following, ALargeScoreComesInPages) {
  std::vector<Cue> many;
  many.reserve(30'000);
  for (int index = 0; index < 30'000; ++index) {
    many.push_back(cue("a rather long name", 1 + index));
  }
  stage.load(silent(score_at(120, many)));
  const auto cues = on("cue/", log);
  run_to(1.1);
  EXPECT_THAT(times(), ElementsAre(1));
}

TEST_F(Following, OffsetsHaveTheirDocumentedSigns) {
  follower->set_offsets({.audio = 100ms, .video = 30ms, .input = 20ms});
  run_to(0.2);
  const auto beats = on("beat/", log);
  run_to(0.56);
  EXPECT_THAT(log, IsEmpty());
  run_to(0.58);
  EXPECT_THAT(times(), ElementsAre(0.6));
  EXPECT_NEAR(position()->seconds, 0.58 - 0.1 + 0.03, 1e-9);
  EXPECT_EQ(follower->judge(local(0.62), Selector{}, {})->error, 0ms);
}

TEST_F(Following, PositionIsSmoothAndNeverGoesBackThoughTheClockIsRefined) {
  RandomCommands random(5);
  latency = 20ms;
  run_to(0.1);
  double last = position()->elapsed_beats;
  for (int step = 11; step < 1500; ++step) {
    latency = 20ms + nanoseconds(random.between(-100e-6, 100e-6));
    if (step % 40 == 0) {
      stage.say(random.pause_or_speed());
    }
    run_to(step / 100.0);
    for (int read = 0; read < 3; ++read, now += 20us) {
      const Position exact =
          position_at(stage.timeline().plan->players[0],
                      stage.timeline().clock.frame_at(DaemonTime{now - local(0.02)}));
      const Position shown = position().value();
      ASSERT_GE(shown.elapsed_beats, last - 1e-9) << step;
      ASSERT_NEAR(shown.seconds, exact.seconds, 1e-3);
      ASSERT_LT(shown.beat_phase, 1);
      last = shown.elapsed_beats;
    }
  }
}

class SameAsPlain : public Rig, public testing::WithParamInterface<unsigned> {};
INSTANTIATE_TEST_SUITE_P(Seeds, SameAsPlain, testing::Range(1U, 7U));

TEST_P(SameAsPlain, TheLibraryGetsTheEventsThatAPlainSubscriberDoes) {
  const std::array topics{"beat/",
                          "lead/900ms/cue/",
                          "lead/2beats/bar/",
                          "lead/-250ms/grid/8t/",
                          "lead/3s/cue_end/",
                          "lead/500ms/segment/",
                          "lead/400ms/transport/"};
  std::array<std::vector<Event>, topics.size()> library;
  std::vector<Subscription> subscriptions;
  std::vector<const Log*> plain;
  run_to(0.1);
  for (std::size_t index = 0; index < topics.size(); ++index) {
    plain.push_back(&stage.watch(topics[index]));
    subscriptions.push_back(on(topics[index], library[index]));
  }
  run_to(0.2);
  stage.load(song(score_at(126.25, {cue("a", 0.1), cue("span", 1.3, 3)}), 384'000, frame_number),
             true);
  RandomCommands random(GetParam());
  double time = 0.2;
  for (int count = 0; count < 50; ++count) {
    run_to(time += random.between(0.02, 0.8), count % 3 != 0);
    stage.say(random.any());
  }
  run_to(time + 1);

  const auto text = [](const Event& event) {
    return fmt::format("{} r{} f{} t{} late={}", event.id, static_cast<int>(event.revision),
                       event.frame.index, wire::to_ns(event.heard_at), event.late);
  };
  for (std::size_t index = 0; index < topics.size(); ++index) {
    std::vector<std::string> expected;
    std::vector<std::string> got;
    std::ranges::transform(*plain[index], std::back_inserter(expected), text, &Dispatch::event);
    std::ranges::transform(library[index], std::back_inserter(got), text);
    EXPECT_FALSE(got.empty()) << topics[index];
    EXPECT_EQ(got, expected) << topics[index];
  }
}

}  // namespace
}  // namespace beatd::test
