#include "playhead.hpp"

#include "client/rig.hpp"

namespace beatd::test {
namespace {

class Playheads : public Rig {
 protected:
  void load_players(int count) {
    for (int index = 0; index < count; ++index) {
      players.push_back(index == 0 ? "main" : fmt::format("player-{}", index));
      stage.say("load --bpm 120 --player " + players.back());
    }
    run_to(0.2);
    ASSERT_THAT(stage.errors, IsEmpty());
  }

  /// Another client, which knows what the rig's own does.
  std::unique_ptr<client::Follower> another_client() {
    auto made = std::make_unique<client::Follower>([this] { return now; });
    made->learn(client::ViewCell::Reader(follower->views())->known);
    return made;
  }

  /// Its estimate of the daemon's clock is corrected, so that the music is a little less far on.
  static void set_back(client::Follower& one) {
    client::Knowledge known = client::ViewCell::Reader(one.views())->known;
    known.sync.offset -= 5ms;
    one.learn(std::move(known));
  }

  [[nodiscard]] std::vector<double> seconds_played(const client::Follower& one) const {
    std::vector<double> seconds;
    seconds.reserve(players.size());
    for (const std::string& player : players) {
      seconds.push_back(client::position_now(one.views(), player, now).value().elapsed_seconds);
    }
    return seconds;
  }

  std::vector<std::string> players;
};

TEST_F(Playheads, NoneOfTheMostPlayersGoesBack) {
  load_players(64);
  const std::vector<double> before = seconds_played(*follower);
  set_back(*follower);
  EXPECT_THAT(seconds_played(*follower), testing::Pointwise(testing::Ge(), before));
}

TEST_F(Playheads, NoneOfManyClientsGoesBack) {
  load_players(8);
  std::vector<std::unique_ptr<client::Follower>> clients(20);
  std::ranges::generate(clients, [&] { return another_client(); });
  const std::vector<double> before = seconds_played(*follower);
  for (const auto& each : clients) {
    EXPECT_EQ(seconds_played(*each), before);
    set_back(*each);
  }
  for (const auto& each : clients) {
    EXPECT_THAT(seconds_played(*each), testing::Pointwise(testing::Ge(), before));
  }
}

TEST_F(Playheads, NamesAndClientsThatComeAndGoDisturbNoOther) {
  load_players(2);
  const std::vector<double> before = seconds_played(*follower);
  for (int index = 0; index < 1000; ++index) {
    EXPECT_FALSE(client::position_now(follower->views(), fmt::format("absent-{}", index), now));
    EXPECT_EQ(seconds_played(*another_client()), before);
  }
  set_back(*follower);
  EXPECT_THAT(seconds_played(*follower), testing::Pointwise(testing::Ge(), before));
}

}  // namespace
}  // namespace beatd::test
