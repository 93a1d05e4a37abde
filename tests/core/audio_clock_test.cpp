#include "beatd/audio_clock.hpp"

#include <fstream>
#include <random>

#include "support/stage.hpp"

namespace beatd::test {
namespace {

/// A sound card whose callbacks wake late, by about 60 µs and now and then by milliseconds.
class Card : public testing::Test {
 protected:
  [[nodiscard]] DaemonTime truth(Frame when) const {
    return at(1000 + static_cast<double>(when.index) / 48'000 / (1 + ppm * 1e-6) + lost) + 20ms;
  }

  /// Runs callbacks, and returns the worst error of the stamp for the newest frame, in µs.
  double run(int callbacks) {
    double worst = 0;
    for (int count = 0; count < callbacks; ++count, frame = frame + 512) {
      const bool stalls = std::uniform_real_distribution<>()(random) < stall_chance;
      const Frame wakes_for = frame - frame.index % (FrameCount{512} * burst);
      const double late = std::exponential_distribution<>(stalls ? 1 / 8e-3 : 1 / 60e-6)(random);
      woke = std::max(woke + 5us, truth(wakes_for) - 20ms + nanoseconds(late));
      const Nanoseconds lead = dac_lead.value_or(20ms + (truth(frame) - truth(wakes_for)));
      clock.observe({frame, 512, woke, lead, std::exchange(underflow, false), stream});
      const DaemonTime stamp = clock.map().time_of(frame);
      in_order = in_order && stamp > std::exchange(last_stamp, stamp);
      worst = std::max(worst, std::abs(to_seconds(stamp - truth(frame))) * 1e6);
    }
    return worst;
  }

  AudioClock clock{{}, 20ms, {}};
  std::mt19937 random{1};
  Frame frame;
  DaemonTime woke;
  DaemonTime last_stamp;
  double ppm = 100;
  double lost = 0;
  double stall_chance = 0.01;
  int burst = 1;
  std::optional<Nanoseconds> dac_lead;
  bool underflow = false;
  std::uint64_t stream = 0;
  bool in_order = true;
};

TEST_F(Card, LateWakeUpsAreRejectedAndTheTrueRateIsLearned) {
  run(500);
  EXPECT_LT(run(20'000), 15);
  EXPECT_NEAR(clock.rate_error_ppm(), 100, 0.5);
  EXPECT_EQ(clock.map().jumps, 0);
  EXPECT_FALSE(clock.latency_estimated());
}

TEST_F(Card, ADropoutIsLockedOntoWithinThreeCallbacks) {
  run(2000);
  stall_chance = 0;
  for (const auto& [gap, flagged] :
       {std::pair{0.0107, true}, {0.0107, false}, {0.3, false}, {0.002, true}}) {
    const DaemonTime before = clock.map().time_of(frame - 512);
    const Frame last_good = frame - 512;
    lost += gap;
    underflow = flagged;
    run(2);
    EXPECT_LT(run(500), 100) << gap;
    EXPECT_LT(std::chrono::abs(clock.map().time_of(last_good) - before), 10us);
  }
  EXPECT_EQ(clock.dropouts(), 4);
  EXPECT_NEAR(clock.rate_error_ppm(), 100, 2);
}

TEST_F(Card, AnUnevenFirstCallbackAfterAHaltIsOnTheNewLine) {
  run(2000);
  stall_chance = 0;
  const Frame first = frame;
  lost += 0.3;
  woke = truth(first) - 5ms;  // 15 ms later than the callbacks that follow it.
  run(20);
  EXPECT_LT(std::chrono::abs(clock.map().time_of(first) - truth(first)), 200us);
}

TEST_F(Card, AnUnderflowFlagWithNoGapMovesNothing) {
  run(2000);
  underflow = true;
  EXPECT_LT(run(100), 15);
  EXPECT_EQ(clock.map().jumps, 0);
  EXPECT_EQ(clock.dropouts(), 0);
}

TEST_F(Card, AnotherStreamIsFollowedFromItsFirstCallbackAndIsNoDropout) {
  run(2000);
  stall_chance = 0;
  for (const double step : {0.25, -0.008}) {
    lost += step;
    woke = {};
    ++stream;
    EXPECT_LT(run(1), 500) << step;
    run(20);
    EXPECT_LT(run(1000), 50) << step;
  }
  EXPECT_EQ(clock.map().jumps, 2);
  EXPECT_EQ(clock.dropouts(), 0);
}

TEST_F(Card, WrongDacTimesFallBackOnTheStatedLatency) {
  for (const Nanoseconds wrong : {Nanoseconds{0}, Nanoseconds{-5s}, Nanoseconds{24h * 365 * 55}}) {
    dac_lead = wrong;
    run(500);
    EXPECT_LT(run(1000), 15);
    EXPECT_TRUE(clock.latency_estimated());
  }
}

TEST_F(Card, OneDacTimeThatIsPlausibleButWrongIsIgnored) {
  run(1000);
  dac_lead = 3ms;
  run(1);
  dac_lead.reset();
  EXPECT_LT(run(200), 15);
}

TEST_F(Card, BurstsWithZeroDacTimesKeepTheirOrderAndTrackTheRate) {
  burst = 4;
  dac_lead = 0ms;
  run(500);
  in_order = true;
  const DaemonTime first = clock.map().time_of(frame);
  const DaemonTime true_first = truth(frame);
  run(10'000);
  EXPECT_TRUE(in_order);
  EXPECT_TRUE(clock.latency_estimated());
  EXPECT_NEAR(clock.rate_error_ppm(), 100, 1);
  EXPECT_LT(std::chrono::abs((clock.map().time_of(frame) - first) - (truth(frame) - true_first)),
            100us);
}

TEST_F(Card, BurstsWithTrueDacTimesAreExact) {
  burst = 4;
  run(500);
  EXPECT_LT(run(5000), 50);
}

TEST_F(Card, ARateThatIsHalfAPercentOffIsLearned) {
  ppm = -5000;
  run(3000);
  EXPECT_LT(run(1000), 50);
}

TEST_F(Card, AWeekOfFramesCostsNoPrecision) {
  frame = Frame{48'000LL * 86'400 * 7};
  run(1000);
  EXPECT_LT(run(1000), 15);
}

/// Recorded by `scripts/bench traces`.
class Routes : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Recorded, Routes,
                         testing::Values("jack", "pulseaudio", "pipewire-256", "pipewire-1024",
                                         "pipewire-2048", "pulse-256", "pulse-1024", "pulse-2048",
                                         "pulse-1024-busy"));

TEST_P(Routes, StampsAgreeWithTheClicksThatAListenerHeard) {
  std::ifstream trace(BEATD_SOURCE_DIR "/tests/samples/traces/" + std::string(GetParam()) + ".txt");
  const auto next = [&] { return *std::istream_iterator<std::int64_t>(trace); };
  std::deque<CallbackReport> reports;
  Frame first;
  for (auto count = next(); count > 0; --count, first = first + reports.back().frames) {
    reports.push_back({first, next(), DaemonTime{1us * next()}, 1us * next(), next() != 0});
  }

  AudioClock clock({}, {}, {});
  std::vector<Nanoseconds> errors;
  for (auto count = next(); count > 0; --count) {
    const Frame click{next()};
    for (; !reports.empty() && reports.front().first <= click; reports.pop_front()) {
      clock.observe(reports.front());
    }
    errors.push_back(clock.map().time_of(click) - DaemonTime{1us * next()});
  }
  ASSERT_GT(errors.size(), 30);
  std::ranges::sort(errors);
  const Nanoseconds median = errors[errors.size() / 2];
  EXPECT_LT(std::chrono::abs(median), 2ms);
  std::ranges::transform(errors, errors.begin(),
                         [&](auto error) { return std::chrono::abs(error - median); });
  std::ranges::sort(errors);
  EXPECT_LT(errors[errors.size() * 9 / 10], 250us);
  EXPECT_LT(errors.back(), 1ms);
  EXPECT_LT(std::abs(clock.rate_error_ppm()), 50);
  EXPECT_EQ(clock.dropouts(), 0);
}

}  // namespace
}  // namespace beatd::test
