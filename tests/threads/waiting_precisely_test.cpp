#include <gtest/gtest.h>

#include <ctime>

#include "beatd/platform.hpp"

namespace beatd::test {
namespace {

using namespace std::chrono_literals;

// A busy machine gives the thread less time, not more, so load cannot fail this.
TEST(WaitingPrecisely, LeavesTheCoreToOthersWhenEventsAreDense) {
  const std::clock_t used_before = std::clock();
  const auto start = std::chrono::steady_clock::now();
  for (auto due = start; due < start + 500ms; due += 240us) {
    platform::wait_precisely(due);
    ASSERT_GE(std::chrono::steady_clock::now(), due);
  }
  EXPECT_LT(static_cast<double>(std::clock() - used_before) / CLOCKS_PER_SEC, 0.4);
}

}  // namespace
}  // namespace beatd::test
