// An engine with its real workers. The test drives the callback itself, and holds a disk or a load
// for as long as it likes, so nothing here depends on how fast the machine is.

#include "support/folder.hpp"
#include "support/stage.hpp"

namespace beatd::test {
namespace {

/// A recording whose reads do not return until it is released.
class StalledDisk final : public Recording {
 public:
  [[nodiscard]] SampleRate rate() const override { return {}; }
  [[nodiscard]] SongTime length() const override { return 60s; }
  [[nodiscard]] std::string take_fault() const override { return {}; }
  [[nodiscard]] bool read(FrameCount /*first*/, std::span<float> left,
                          std::span<float> right) const override {
    released.wait(false);
    std::ranges::fill(left, 0.25F);
    std::ranges::fill(right, 0.25F);
    return true;
  }
  void release() {
    released = true;
    released.notify_all();
  }

  std::atomic<bool> released{false};
};

class Independence : public testing::Test {
 protected:
  using Answer = std::shared_ptr<std::optional<Outcome>>;

  ~Independence() override { disk->release(); }

  template <class... Arguments>
  Answer submit(const Arguments&... arguments) {
    auto answer = std::make_shared<std::optional<Outcome>>();
    engine.submit(std::move(arguments)..., [answer](const Outcome& outcome) { *answer = outcome; });
    return answer;
  }
  Answer say(const std::string& command) {
    return submit(parse(command), ClockMap::ideal({}), CommandContext{});
  }
  Answer load_from_stalled_disk() {
    const Segment segment{"stalled", std::make_shared<const Score>(), 60s, {{"", disk}}};
    return submit(Order{
        .steps = {{action::Load{show_of(std::make_shared<const Segment>(segment))}, "slow"}}});
  }

  void render_block() {
    engine.propose();
    renderer.render(block, {});
    renderer.take_report();
    engine.collect();
  }

  /// Why it was refused; empty if it was taken.
  std::string wait_for(const Answer& answer) {
    for (const auto limit = ClientTime::clock::now() + 30s;
         !*answer && ClientTime::clock::now() < limit;) {
      render_block();
      std::this_thread::sleep_for(200us);
    }
    return !*answer ? "no answer" : (*answer)->index() == 0 ? "" : std::get<Error>(**answer).what();
  }

  std::shared_ptr<StalledDisk> disk = std::make_shared<StalledDisk>();
  Renderer renderer;
  Engine engine{renderer, {.decoding = Decoding::in_background}, {}};
  std::vector<float> block = std::vector<float>(960);
};

TEST_F(Independence, AStalledDiskHoldsUpOnlyItsOwnPlayer) {
  const Answer slow = load_from_stalled_disk();
  const Answer behind = say("gain 0.5 --player slow");
  EXPECT_EQ(
      wait_for(submit(Order{
          .steps = {{action::Load{show_of(song(score_at(120), 48'000, clicks_every(1)), true)}}}})),
      "");
  EXPECT_EQ(block.back(), -1);
  const Answer pause = say("pause");
  render_block();
  EXPECT_TRUE(*pause);
  EXPECT_FALSE(*slow || *behind);

  disk->release();
  EXPECT_EQ(wait_for(behind), "");
  EXPECT_EQ(block.back(), 0.125F);
}

TEST_F(Independence, ALaterLoadTakesThePlaceOfASlowOneAndOfWhatWasAboutIt) {
  EXPECT_EQ(wait_for(say("load --bpm 60 --player slow")), "");
  const Answer slow = load_from_stalled_disk();
  const Answer seek = say("seek 30s --player slow");
  const Answer speed = say("speed 2 --player slow");
  EXPECT_EQ(wait_for(say("load --bpm 90 --player slow")), "");
  EXPECT_THAT(wait_for(slow), HasSubstr("replaced"));
  EXPECT_THAT(wait_for(seek), HasSubstr("replaced"));
  EXPECT_EQ(wait_for(speed), "");
}

TEST_F(Independence, AStopCancelsASlowLoadButALoadThatFailsDoesNot) {
  EXPECT_EQ(wait_for(say("load --bpm 60 --player slow")), "");
  const Answer slow = load_from_stalled_disk();
  EXPECT_THAT(wait_for(say("load no-such-song.ogg --player slow")), HasSubstr("no such file"));
  EXPECT_FALSE(*slow);
  EXPECT_EQ(wait_for(say("stop --player slow")), "");
  EXPECT_THAT(wait_for(slow), HasSubstr("replaced"));
}

TEST_F(Independence, ANewPlayerWaitsForTheShowThatMainIsLoading) {
  const Folder folder;
  say("load " + folder.write("show.toml", "[segments.a]\nbpm = 120\n[segments.rain]\nbpm = 60"));
  EXPECT_EQ(wait_for(say("state rain --player ambience --at bar --on main")), "");
}

}  // namespace
}  // namespace beatd::test
