// What every version of the platform must do. It is built once for each.
#include "beatd/platform.hpp"

#include <gtest/gtest.h>

namespace beatd::platform {
namespace {

TEST(Platform, AScratchFileReachesPastFourGigabytes) {
  constexpr std::int64_t kFar = 5'000'000'000;
  const File file = open_scratch_file();
  ASSERT_TRUE(file && seek(file.get(), kFar));
  ASSERT_EQ(std::fputc('x', file.get()), 'x');
  ASSERT_TRUE(seek(file.get(), kFar - 1));
  EXPECT_EQ(std::fgetc(file.get()), 0);
  EXPECT_EQ(std::fgetc(file.get()), 'x');
}

TEST(Platform, AProgramGetsItsWordsAsTheyAre) {
  const std::string odd = "it's \"$HOME\"; `true` \\ é";
  EXPECT_EQ(run_program({"test", odd, "=", odd}), 0);
  EXPECT_EQ(run_program({"test", "$HOME", "=", std::getenv("HOME")}), 1);
  EXPECT_EQ(run_program({"sh", "-c", "exit 7"}), 7);
  EXPECT_EQ(run_program({"/no/such/program"}), -1);
}

TEST(Platform, APreciseWaitIsNeverShort) {
  const auto until = Clock::now() + std::chrono::milliseconds{2};
  make_thread_punctual();
  wait_precisely(until);
  EXPECT_GE(Clock::now(), until);
}

}  // namespace
}  // namespace beatd::platform
