// Times the client library against a daemon that is playing, and prints one line of JSON.
//   bench_client timer SECONDS
//   bench_client calls
//   bench_client crowd CLIENTS SECONDS
//   bench_client sync SECONDS EPOCH   This process's clock is EPOCH seconds ahead of the daemon's.
#include <fmt/format.h>

#include <beatd/client.hpp>
#include <ctime>
#include <thread>

namespace {

using namespace std::chrono_literals;
using beatd::ClientTime;
using beatd::to_seconds;
using Clock = std::chrono::steady_clock;

void wait_for_daemon(const beatd::Client& client) {
  for (const auto limit = Clock::now() + 10s; !client.position();) {
    if (Clock::now() > limit) {
      throw beatd::Error("no daemon");
    }
    std::this_thread::sleep_for(1ms);
  }
}

void time_timer(beatd::Seconds length) {
  beatd::Client client;
  wait_for_daemon(client);
  std::vector<double> late_us;
  const std::clock_t cpu = std::clock();
  auto beats = client.on("beat/", {.delivery = beatd::Delivery::timer}, [&](const auto& beat) {
    late_us.push_back(
        to_seconds(Clock::now().time_since_epoch() - beat.heard_at.time_since_epoch()) * 1e6);
  });
  std::this_thread::sleep_for(length);
  beats.cancel();
  fmt::print(R"({{"late_us":[{}],"cpu_percent":{}}})", fmt::join(late_us, ","),
             100.0 * static_cast<double>(std::clock() - cpu) / CLOCKS_PER_SEC / length.count());
}

template <class Call>
double ns_each(int count, Call call) {
  const auto start = Clock::now();
  for (int i = 0; i < count; ++i) {
    auto result = call();
    asm volatile("" : : "r"(&result) : "memory");
  }
  return to_seconds(Clock::now() - start) * 1e9 / count;
}

void time_calls() {
  std::optional<beatd::Client> client(std::in_place);
  const double connect = ns_each(1, [&] { return wait_for_daemon(*client), 0; });
  const auto beats = client->on("beat/", [](const auto& /*beat*/) {});
  const auto cues = client->on("cue/", {.lead = 350ms}, [](const auto& /*cue*/) {});
  fmt::print(R"({{"connect":{},"position":{},"reading the clock alone":{},"position_at":{},)"
             R"("poll":{},"judge":{},"upcoming":{},"command":{},)",
             connect, ns_each(40'000'000, [&] { return client->position(); }),
             ns_each(10'000'000, Clock::now),
             ns_each(1'000'000, [&] { return client->position_at(client->now()); }),
             ns_each(1'000'000, [&] { return client->poll(), 0; }),
             ns_each(100'000, [&] { return client->judge(client->now()); }),
             ns_each(10'000, [&] { return client->upcoming("beat/", 2s); }),
             ns_each(100, [&] { return client->set_gain(1); }));
  fmt::print(R"("destructor":{}}})", ns_each(1, [&] { return client.reset(), 0; }));
}

ClientTime an_hour_ahead() { return Clock::now() + 1h; }

void follow_in_a_crowd(std::size_t count, beatd::Seconds length) {
  struct Member {
    beatd::Client client{{.clock = an_hour_ahead}};
    beatd::Subscription beats;
    std::int64_t next = -1;
  };
  std::vector<Member> crowd(count);
  std::int64_t lost = 0;
  for (Member& member : crowd) {
    member.beats = member.client.on("beat/", [&](const beatd::Event& beat) {
      lost += member.next >= 0 && beat.index != member.next ? 1 : 0;
      member.next = beat.index + 1;
    });
  }
  for (const auto end = Clock::now() + length; Clock::now() < end;) {
    std::ranges::for_each(crowd, [](Member& member) { member.client.poll(); });
    std::this_thread::sleep_for(100ms);
  }
  double worst = 0;
  int not_following = 0;
  for (const Member& member : crowd) {
    const auto health = member.client.health();
    not_following += health.connection != beatd::Connection::following || member.next < 0 ? 1 : 0;
    worst = std::max(worst, std::abs(to_seconds(health.clock_offset + 1h)) * 1e6);
  }
  fmt::print(R"({{"lost":{},"not_following":{},"worst_error_us":{}}})", lost, not_following, worst);
}

/// Runs 50 ppm fast.
ClientTime skewed(ClientTime time) { return time + time.time_since_epoch() / 20'000; }

void measure_sync(beatd::Seconds length, std::chrono::seconds epoch) {
  const auto truth = [&](Clock::time_point time) {
    return beatd::DaemonTime{time.time_since_epoch() - epoch};
  };
  beatd::Client client({.clock = [] { return skewed(Clock::now()); }});
  wait_for_daemon(client);
  std::vector<std::string> beats;
  auto following = client.on("beat/", {.delivery = beatd::Delivery::timer}, [&](const auto& beat) {
    beats.push_back(fmt::format("[{},{},{}]", beat.index,
                                to_seconds(truth(Clock::now()) - beat.heard_at) * 1e6,
                                beat.unconfirmed));
  });
  std::vector<double> error_us;
  for (const auto end = Clock::now() + length; Clock::now() < end;) {
    const auto now = Clock::now();
    error_us.push_back(to_seconds(client.daemon_time(skewed(now)).value() - truth(now)) * 1e6);
    std::this_thread::sleep_for(20ms);
  }
  following.cancel();
  fmt::print(R"({{"error_us":[{}],"beats":[{}],"uncertainty_us":{},"skew_ppm":{}}})",
             fmt::join(error_us, ","), fmt::join(beats, ","),
             to_seconds(client.health().clock_uncertainty) * 1e6, client.health().clock_skew_ppm);
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.at(0) == "timer") {
    time_timer(beatd::Seconds{std::stod(words.at(1))});
  } else if (words.at(0) == "crowd") {
    follow_in_a_crowd(std::stoul(words.at(1)), beatd::Seconds{std::stod(words.at(2))});
  } else if (words.at(0) == "sync") {
    measure_sync(beatd::Seconds{std::stod(words.at(1))},
                 std::chrono::seconds{std::stol(words.at(2))});
  } else {
    time_calls();
  }
}
