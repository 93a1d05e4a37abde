// A whole daemon and its clients in one process, for ThreadSanitizer. Nothing here depends on how
// fast the machine is: each test waits for what it expects.
#include <sndfile.hh>

#include "beatd/client.hpp"
#include "server/daemon.hpp"
#include "support/folder.hpp"
#include "support/random_commands.hpp"
#include "support/stage.hpp"

namespace beatd::test {
namespace {

class Live : public testing::Test {
 protected:
  Live() {
    config.device.name = "null";
    config.events = "ipc://" + folder.path("events");
    config.control = "ipc://" + folder.path("control");
    client.emplace(ClientOptions{.endpoint = config.control});
  }

  void start_daemon() {
    daemon.emplace(config);
    daemon->open_to_requests();
    ASSERT_TRUE(eventually([&] { return client->health().connection == Connection::following; }));
  }

  bool eventually(const std::function<bool()>& holds) {
    for (const auto limit = client->now() + 30s; client->now() < limit;) {
      client->poll();
      if (holds()) {
        return true;
      }
      std::this_thread::sleep_for(2ms);
    }
    return false;
  }

  Folder folder;
  DaemonConfig config;
  std::optional<Daemon> daemon;
  std::optional<Client> client;
};

TEST_F(Live, CommandsQueriesAndCallbacksRunOnManyThreadsAtOnce) {
  const std::string path = folder.path("song.ogg");
  const std::vector<float> samples(400'000, 0.1F);
  SndfileHandle(path, SFM_WRITE, SF_FORMAT_OGG | SF_FORMAT_VORBIS, 1, 44'100)
      .writef(samples.data(), std::ssize(samples));
  start_daemon();
  std::atomic<int> timed{0};
  int polled = 0;
  const auto timer = client->on("grid/64n/", {.lead = 100ms, .delivery = Delivery::timer},
                                [&](auto&) { ++timed; });
  const auto frames = client->on("grid/64n/", [&](auto&) { ++polled; });
  const std::jthread reader([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      static_cast<void>(client->position());
      static_cast<void>(client->upcoming("beat/", 2s));
      static_cast<void>(client->judge(client->now()));
      auto brief = client->on("grid/64t/", {.delivery = Delivery::timer}, [](auto&) {});
      brief.set_lead(50ms);
      std::this_thread::sleep_for(1ms);
    }
  });

  ASSERT_EQ(client->load({.path = path, .bpm = 120, .loop = true}).get().error, "");
  RandomCommands random(2);
  for (int count = 0; count < 40; ++count) {
    client->send(count % 10 == 0 ? fmt::format("latency {}ms", count) : random.any()).wait();
  }
  client->send("click on");
  ASSERT_EQ(client->batch({"stop", "loop on", "speed 1", "play"}).get().error, "");
  EXPECT_TRUE(eventually([&] { return timed > 20 && polled > 20; }));
  daemon->fade_out();
}

TEST_F(Live, EveryTypedCommandIsUnderstood) {
  start_daemon();
  const Ticket loaded = client->load({.bpm = 90, .meter = "3/4", .first_downbeat = 0.5s});
  const ClientTime later = client->now() + 5min;
  const CommandResult timed = client->stop({.time = later}).get();
  EXPECT_LT(std::chrono::abs(timed.heard_at.value() - later), 10s);
  const Pending pending = client->pending().get();
  ASSERT_EQ(pending.commands.size(), 1);
  EXPECT_EQ(pending.commands[0].id, timed.id);
  EXPECT_EQ(pending.commands[0].command, "stop");
  EXPECT_LT(std::chrono::abs(pending.commands[0].heard_at.value() - later), 10s);
  EXPECT_EQ(client->load({.bpm = 60}, {.player = "lights"}).get().error, "");
  EXPECT_EQ(client->remove_player("lights").get().error, "");
  EXPECT_THAT(client->pending("lights").get().error, HasSubstr("no player"));
  for (const Ticket& ticket :
       {loaded, client->cancel(timed.id), client->set_gain(0.5, 1s), client->set_speed(2),
        client->loop(BarBeat{1}, BarBeat{3}), client->loop(false), client->play({.at = "bar"}),
        client->resume(), client->pause(), client->seek(SongTime{7s})}) {
    EXPECT_EQ(ticket.get().error, "");
  }
  EXPECT_TRUE(eventually([&] {
    const Position position = client->position().value_or(Position{});
    return position.seconds >= 7 && position.speed == 2 && position.meter == "3/4";
  }));
  EXPECT_THAT(client->seek(CueName{"x"}).get().error, HasSubstr("no cue"));
  EXPECT_THAT(client->send("speed fast").get().error, HasSubstr("not a speed"));
}

TEST_F(Live, AShowIsPlayedAndFollowedThroughTheLibrary) {
  const std::vector<float> samples(100'000, 0.1F);
  SndfileHandle(folder.path("a.ogg"), SFM_WRITE, SF_FORMAT_OGG | SF_FORMAT_VORBIS, 1, 44'100)
      .writef(samples.data(), std::ssize(samples));
  const std::string show = folder.write(
      "show.toml",
      "[segments.a]\nbpm = 900\n[segments.b]\nstems = {x = 'a.ogg'}\nbpm = 900\nentry = '0.1s'\n"
      "[playlists.p]\nitems = ['b', 'a']\n[parameters.k]\n"
      "[stingers.s]\naudio = 'a.ogg'\nsync = '50ms'\ncues = [{name = 'inside', at = '0s'}]");
  start_daemon();
  std::set<std::string> seen;
  const auto cues = client->on("cue/", [&](const Event& cue) { seen.insert(cue.name); });
  const auto marks = client->on("segment/", [&](const Event& mark) { seen.insert(mark.name); });
  for (const Ticket& ticket :
       {client->load({.path = show}), client->set_state("p"), client->stinger("s"),
        client->set_layer("x", 0.5), client->set_parameter("k", 1)}) {
    EXPECT_EQ(ticket.get().error, "");
  }
  EXPECT_TRUE(eventually([&] { return seen.contains("inside") && seen.contains("entry/b"); }));
  EXPECT_EQ(client->reload().get().error, "");
  for (const Ticket& ticket : {client->next(), client->previous(), client->restart(),
                               client->add_cue("c", BarBeat{2}), client->remove_cue("c")}) {
    EXPECT_EQ(ticket.get().error, "");
  }
}

TEST_F(Live, AClientWaitsForADaemonAndFollowsItsSuccessor) {
  EXPECT_FALSE(client->position());
  EXPECT_THAT(client->pause().get().error, HasSubstr("no daemon answers"));
  std::set<std::string> runs;
  const auto beats =
      client->on("beat/", [&](const Event& beat) { runs.insert(beat.id.substr(0, 12)); });
  for (const std::size_t run : {1, 2}) {
    start_daemon();
    client->load({.bpm = 900});
    EXPECT_TRUE(eventually([&] { return runs.size() == run; }));
    daemon.reset();
    EXPECT_TRUE(eventually([&] { return !client->position(); }));
  }
}

TEST_F(Live, ASubscriptionMayEndItselfOrOutliveItsClient) {
  start_daemon();
  int calls = 0;
  Subscription once;
  once = client->on("grid/64n/", [&](auto&) {
    ++calls;
    once.cancel();
  });
  Subscription survivor = client->on("beat/", [](auto&) {});
  client->load({.bpm = 9000});
  EXPECT_TRUE(eventually([&] { return calls > 0; }));
  EXPECT_EQ(calls, 1);
  client.reset();
  survivor.set_lead(1s);
}

TEST_F(Live, BadInputIsRefusedPlainly) {
  EXPECT_THAT(error_of([] { Client({.endpoint = "nowhere"}); }), HasSubstr("not an endpoint"));
  EXPECT_THAT(error_of([&] { auto s = client->on("lead/3x/beat/", {}); }), HasSubstr("not a lead"));
  EXPECT_THAT(error_of([&] { auto s = client->on("beat/", {.lead = 11s}, {}); }),
              HasSubstr("10 s"));
  start_daemon();
  EXPECT_THAT(error_of([&] { Daemon{config}; }), HasSubstr("already in use"));
}

}  // namespace
}  // namespace beatd::test
