// Callbacks that throw, destroy their client or cancel one another, on real threads.
#include <latch>

#include "beatd/client.hpp"
#include "server/daemon.hpp"
#include "support/folder.hpp"
#include "support/stage.hpp"

namespace beatd::test {
namespace {

constexpr std::string_view kTicks = "grid/64n/";

/// Whether it came true. Only a fault takes as long as this waits.
bool comes_true(const std::function<bool()>& holds) {
  for (const auto limit = ClientTime::clock::now() + 30s; !holds();
       std::this_thread::sleep_for(1ms)) {
    if (ClientTime::clock::now() > limit) {
      return false;
    }
  }
  return true;
}

/// A callback that does its work only the first time.
EventCallback first_time(const std::function<void()>& work) {
  return [work, done = false](const Event&) mutable {
    if (!std::exchange(done, true)) {
      work();
    }
  };
}

class Callbacks : public testing::Test {
 protected:
  Callbacks() {
    config.device.name = "null";
    config.events = "ipc://" + folder.path("events");
    config.control = "ipc://" + folder.path("control");
    daemon.emplace(config);
    daemon->open_to_requests();
    Client loader = connected();
    EXPECT_EQ(loader.load({.bpm = 240}).get().error, "");
  }

  /// It follows the daemon, and has not been polled.
  [[nodiscard]] Client connected(ClientOptions options = {}) const {
    options.endpoint = config.control;
    Client made(std::move(options));
    EXPECT_TRUE(comes_true([&] { return made.position().has_value(); }));
    return made;
  }

  /// Returns once each subscription to kTicks that was made before has several events due.
  void let_ticks_pile_up() {
    std::atomic<int> ticks{0};
    const auto counter =
        client->on(kTicks, {.delivery = Delivery::timer}, [&](const Event&) { ++ticks; });
    ASSERT_TRUE(comes_true([&] { return ticks > 3; }));
  }

  bool poll_until(const std::function<bool()>& holds) {
    return comes_true([&] { return client->poll(), holds(); });
  }

  Folder folder;
  DaemonConfig config;
  std::optional<Daemon> daemon;
  std::optional<Client> client;
};

TEST_F(Callbacks, PollRunsAllThatAreDueAndThenThrowsTheFirstException) {
  std::vector<std::string> errors;
  client = connected({.on_error = [&](const std::string& error) { errors.push_back(error); }});
  std::size_t thrown = 0;
  std::size_t heard = 0;
  auto faulty =
      client->on(kTicks, [&](const Event&) { throw Error(fmt::format("fault {}", ++thrown)); });
  const auto sound = client->on(kTicks, [&](const Event&) { ++heard; });
  let_ticks_pile_up();
  EXPECT_EQ(error_of([&] { client->poll(); }), "fault 1");
  ASSERT_GE(thrown, 2);
  EXPECT_GE(heard, 2);

  faulty.cancel();
  client->poll();
  ASSERT_FALSE(errors.empty());
  EXPECT_THAT(errors[0], HasSubstr("fault 2"));
}

TEST_F(Callbacks, NothingIsLostWhenOnConnectionOnErrorOrOnMissThrows) {
  int errors = 0;
  int misses = 0;
  int heard = 0;
  client = connected(
      {.on_connection = [](Connection) { throw Error("connection"); },
       .on_error = [&](const std::string&) { throw Error(fmt::format("error {}", ++errors)); }});
  const Lane lane = client->lane(kTicks, {.windows = {{"hit", 1ms}},
                                          .on_miss = [&](const Event&) { throw ++misses; },
                                          .submit_within = 0ms});
  const auto sound = client->on(kTicks, [&](const Event&) { ++heard; });
  client->send("speed fast");
  client->send("speed slow");
  let_ticks_pile_up();
  EXPECT_THROW(client->poll(), Error);
  EXPECT_EQ(errors, 2);
  EXPECT_GE(misses, 2);
  EXPECT_GE(heard, 2);
}

TEST_F(Callbacks, AnExceptionOnTheTimerThreadIsReportedAndTheThreadGoesOn) {
  std::string errors;
  client = connected({.on_error = [&](const std::string& error) { errors += error; }});
  const auto faulty = client->on(kTicks, {.delivery = Delivery::timer},
                                 first_time([] { throw Error("on the timer"); }));
  let_ticks_pile_up();
  EXPECT_TRUE(poll_until([&] { return !errors.empty(); }));
  EXPECT_THAT(errors, HasSubstr("on the timer"));
}

TEST_F(Callbacks, AnExceptionThatNobodyCouldBeToldOfIsPrinted) {
  client = connected();
  testing::internal::CaptureStderr();
  auto faulty = client->on(kTicks, {.delivery = Delivery::timer},
                           first_time([] { throw Error("on the timer"); }));
  let_ticks_pile_up();
  client.reset();
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("on the timer"));
}

TEST_F(Callbacks, TwoOnDifferentThreadsMayCancelEachOther) {
  client = connected();
  std::latch both_running(2);
  std::atomic<int> finished{0};
  Subscription polled;
  Subscription timed;
  const auto cancelling = [&](Subscription& other) {
    return first_time([&, target = &other] {
      both_running.arrive_and_wait();
      target->cancel();
      ++finished;
    });
  };
  polled = client->on(kTicks, cancelling(timed));
  timed = client->on(kTicks, {.delivery = Delivery::timer}, cancelling(polled));
  EXPECT_TRUE(poll_until([&] { return finished == 2; }));
  client.reset();
}

TEST_F(Callbacks, ThreeOfDifferentClientsMayCancelEachOtherInARing) {
  std::latch all_running(4);  // With this thread, which fills the ring.
  std::atomic<int> finished{0};
  std::array<Subscription, 3> ring;
  std::array clients{connected(), connected(), connected()};
  for (std::size_t index = 0; index < ring.size(); ++index) {
    ring[index] = clients[index].on(kTicks, {.delivery = Delivery::timer}, first_time([&, index] {
                                      all_running.arrive_and_wait();
                                      ring[(index + 1) % ring.size()].cancel();
                                      ++finished;
                                    }));
  }
  all_running.count_down();
  EXPECT_TRUE(comes_true([&] { return finished == 3; }));
}

TEST_F(Callbacks, CancellingFromACallbackStillWaitsForOneThatCanFinish) {
  client = connected();
  std::latch both_running(2);
  std::atomic<bool> finished{false};
  std::optional<bool> finished_first;
  auto timed = client->on(kTicks, {.delivery = Delivery::timer}, first_time([&] {
                            both_running.arrive_and_wait();
                            std::this_thread::sleep_for(50ms);
                            finished = true;
                          }));
  const auto polled = client->on(kTicks, first_time([&] {
                                   both_running.arrive_and_wait();
                                   timed.cancel();
                                   finished_first = finished;
                                 }));
  ASSERT_TRUE(poll_until([&] { return finished_first.has_value(); }));
  EXPECT_TRUE(*finished_first);
}

enum class Ending { destroyed, assigned };

class EndingAClient : public Callbacks, public testing::WithParamInterface<Ending> {
 protected:
  void end_client() {
    if (GetParam() == Ending::destroyed) {
      client.reset();
    } else {
      *client = connected();
    }
    ++endings;
  }

  std::atomic<int> endings{0};
};
INSTANTIATE_TEST_SUITE_P(Ways, EndingAClient, testing::Values(Ending::destroyed, Ending::assigned));

TEST_P(EndingAClient, InATimerCallback) {
  client = connected();
  std::latch subscribed(1);
  auto ender = client->on(kTicks, {.delivery = Delivery::timer}, [&](const Event&) {
    subscribed.wait();
    end_client();
  });
  subscribed.count_down();
  EXPECT_TRUE(comes_true([&] { return endings > 0; }));
  ender.cancel();
  EXPECT_EQ(endings, 1);
}

TEST_P(EndingAClient, InAPollCallbackDropsTheOthersThatWereDue) {
  client = connected();
  const auto ender = client->on(kTicks, [&](const Event&) { end_client(); });
  let_ticks_pile_up();
  client->poll();
  EXPECT_EQ(endings, 1);
}

TEST_P(EndingAClient, InOnError) {
  const std::string kept(100, 'x');
  client = connected({.on_error = [this, &kept, copy = kept](const std::string&) {
    end_client();
    EXPECT_EQ(copy, kept);
  }});
  client->send("speed fast");
  client->send("speed slow");
  client->poll();
  EXPECT_EQ(endings, 1);
}

TEST_P(EndingAClient, InOnConnection) {
  client = connected({.on_connection = [&](Connection) { end_client(); },
                      .on_error = [&](const std::string&) { end_client(); }});
  client->send("speed fast");
  client->poll();
  EXPECT_EQ(endings, 1);
}

TEST_P(EndingAClient, InACallbackThatItsTimerThreadIsCancelling) {
  client = connected();
  std::latch both_running(2);
  auto polled = client->on(kTicks, [&](const Event&) {
    both_running.arrive_and_wait();
    end_client();
  });
  const auto timed = client->on(kTicks, {.delivery = Delivery::timer}, first_time([&] {
                                  both_running.arrive_and_wait();
                                  polled.cancel();
                                }));
  EXPECT_TRUE(poll_until([&] { return endings > 0; }));
}

}  // namespace
}  // namespace beatd::test
