#include "beatd/clock_sync.hpp"

#include <random>

#include "support/stage.hpp"

namespace beatd::test {
namespace {

/// A daemon with another epoch and 50 ppm of skew, behind a network.
struct Network {
  double least_delay;
  double most_delay;
  double epoch = 123'456;
  double skew = 50e-6;
  ClockSync sync{};
  ClientTime now{1h};
  std::mt19937 random{3};

  [[nodiscard]] DaemonTime truth(ClientTime time) const {
    return at(epoch + to_seconds(time.time_since_epoch()) * (1 + skew));
  }
  [[nodiscard]] double error_us() const {
    return std::abs(to_seconds(sync.estimate().to_daemon(now) - truth(now))) * 1e6;
  }
  /// The 99th percentile of the error just before each probe.
  double run(Seconds length) {
    std::uniform_real_distribution<> delay(least_delay, most_delay);
    std::vector<double> errors;
    for (const ClientTime end = now + nanoseconds(length.count()); now < end;) {
      const ClientTime arrives = now + nanoseconds(delay(random));
      const ClientTime returns = arrives + nanoseconds(delay(random));
      sync.observe({now, truth(arrives), returns});
      now = returns + sync.probe_interval();
      errors.push_back(error_us());
    }
    std::ranges::sort(errors);
    return errors[errors.size() * 99 / 100];
  }
};

TEST(ClockSyncing, TracksOffsetAndSkewAndCoastsThroughAnOutage) {
  Network network{40e-6, 200e-6};
  network.run(3s);
  EXPECT_LT(network.run(200s), 20);
  EXPECT_NEAR(network.sync.estimate().skew, 50e-6, 0.5e-6);
  network.now += 5s;
  EXPECT_LT(network.error_us(), 20);
  EXPECT_LT(
      std::chrono::abs(network.sync.estimate().to_client(network.truth(network.now)) - network.now),
      20us);
}

TEST(ClockSyncing, StaysWithinItsStatedUncertaintyOnASlowUnevenNetwork) {
  Network network{1e-3, 5e-3};
  network.run(3s);
  EXPECT_LT(network.run(200s), 500);
  EXPECT_NEAR(to_seconds(network.sync.estimate().uncertainty), 1e-3, 1e-4);
}

TEST(ClockSyncing, IsExactWhenTheClockIsShared) {
  Network network{40e-6, 900e-6, 0, 0};
  EXPECT_LT(network.run(10s), 0.002);
}

TEST(ClockSyncing, StartsAgainAfterASuspend) {
  Network network{40e-6, 200e-6};
  network.run(20s);
  network.epoch += 600;
  EXPECT_LT(network.run(1s), 150);
}

}  // namespace
}  // namespace beatd::test
