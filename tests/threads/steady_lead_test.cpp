#include "devices/steady_lead.hpp"

#include <gtest/gtest.h>

#include <thread>

namespace beatd::test {
namespace {

using namespace std::chrono_literals;

/// PipeWire with cycles of 20 ms, and 40 ms queued in front of it.
class PulsePlugin : public testing::Test {
 protected:
  /// Reviews until the lead changes, or the surveys have had their chance to change it.
  Nanoseconds lead_after_reports_of(Nanoseconds reported, bool jumped = false) {
    const int surveys_before = surveys;
    for (int review = 0; review < 15; ++review) {
      lead.in_place_of(reported + (review % 3 - 1) * 10ms);
      lead.review(std::exchange(jumped, false));
    }
    for (int wait = 0; wait < 30'000 && lead.is_surveying(); ++wait) {
      std::this_thread::sleep_for(1ms);
      lead.review(false);
    }
    surveyed = surveys > surveys_before;
    return lead.in_place_of({});
  }

  SoundServer server{.is_pipewire = true, .cycle = 960, .delay = 5ms};
  std::atomic<int> surveys{0};
  bool surveyed = false;
  SteadyLead lead{server, 40ms, [this] {
                    ++surveys;
                    return server;
                  }};
};

TEST_F(PulsePlugin, ReportsThatOnlyStrayChangeNothing) {
  EXPECT_EQ(lead_after_reports_of(50ms), 65ms);
  EXPECT_FALSE(surveyed);
}

TEST_F(PulsePlugin, AMoveToASlowSinkIsMeasured) {
  server.delay = 180ms;
  EXPECT_EQ(lead_after_reports_of(231ms), 240ms);
}

TEST_F(PulsePlugin, AJumpOfTheClockFindsAShorterCycle) {
  server.cycle = 240;
  EXPECT_EQ(lead_after_reports_of(55ms, true), 50ms);
}

TEST_F(PulsePlugin, TheReportsWinIfOnlyThisStreamHasBeenMoved) {
  EXPECT_EQ(lead_after_reports_of(231ms), 231ms);
  EXPECT_TRUE(surveyed);
}

}  // namespace
}  // namespace beatd::test
