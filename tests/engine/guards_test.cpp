#include "runtime/feeds.hpp"
#include "server/accounts.hpp"
#include "server/live_state.hpp"
#include "server/local_users.hpp"
#include "support/show_stage.hpp"

namespace beatd::test {
namespace {

int admitted(Accounts& accounts, const std::string& peer, bool commands, double now) {
  int count = 0;
  while (count < 1'000'000 &&
         error_of([&] { accounts.of(peer, at(now)).admit(commands, at(now)); }).empty()) {
    ++count;
  }
  return count;
}

TEST(Accounts, APeerThatAsksTooMuchIsRefusedAndNoOtherIs) {
  Accounts accounts;
  EXPECT_EQ(admitted(accounts, "a", true, 100), 4000);
  EXPECT_EQ(admitted(accounts, "a", true, 100.5), 1000);
  EXPECT_EQ(admitted(accounts, "b", false, 100.5), 200'000);
  accounts.of("c", at(101)).charge_for_reply(400'000'000, 1ms, at(101));
  EXPECT_EQ(admitted(accounts, "c", false, 101), 0);
  accounts.of("d", at(101)).charge_for_reply(30'000'000, 300ms, at(101));
  EXPECT_EQ(admitted(accounts, "d", false, 102), 0);
}

TEST(Accounts, APeerThatReadsNoRepliesGetsNoMore) {
  Accounts accounts;
  const auto unsent = accounts.of("a", at(1)).unsent;
  *unsent = 33'000'000;
  EXPECT_THAT(error_of([&] { accounts.of("a", at(99)).admit(false, at(99)); }), HasSubstr("32 MB"));
  *unsent = 0;
  EXPECT_EQ(admitted(accounts, "a", true, 99), 4000);
}

TEST(Feeds, OneLeadHoldsOnlySoManyTopics) {
  Stage stage;
  Feeds feeds;
  const auto subscribe = [&](int number) {
    feeds.subscribe(fmt::format("lead/1s/cue/main/{}/", number), stage.timeline(), at(0));
  };
  for (int number = 0; number < 4096; ++number) {
    subscribe(number);
  }
  EXPECT_THAT(error_of([&] { subscribe(-1); }), HasSubstr("4096"));
}

class Media : public testing::Test {
 protected:
  Media() {
    std::filesystem::create_directories(files.folder.path("media/sub"));
    std::filesystem::create_directories(files.folder.path("media2"));
    for (const char* name : {"media/in.wav", "out.wav", "media2/out.wav"}) {
      files.write_level(name, 1, 0.1F);
    }
  }

  std::string load(const std::string& words) { return files.refusal_of(words, context); }

  ShowStage files;
  CommandContext context{
      .access = {Folders{std::filesystem::canonical(files.folder.path("")) / "media"}}};
};

TEST_F(Media, WhatIsInsideLoadsByEitherKindOfPath) {
  EXPECT_EQ(load("load in.wav"), "");
  EXPECT_EQ(load("load sub/../in.wav"), "");
  EXPECT_EQ(load("load " + files.folder.path("media")), "");
  EXPECT_THAT(load("load gone.wav"), HasSubstr("no such file"));
}

TEST_F(Media, NothingOutsideLoadsHoweverItIsNamed) {
  const Folder& folder = files.folder;
  std::filesystem::create_symlink("../out.wav", folder.path("media/link.wav"));
  std::filesystem::create_directory_symlink("..", folder.path("media/up"));
  const std::string cues = folder.write("cues.csv", "a,0.5\n");
  for (const std::string& words : std::vector<std::string>{
           folder.path("out.wav"), folder.path("media2/out.wav"), folder.path("media2"),
           "../out.wav", "../missing.wav", "link.wav", "up/out.wav", "up/missing.wav",
           "in.wav ../out.wav", "in.wav --map " + cues,
           folder.write("media/list.m3u", "../out.wav"),
           folder.write("media/a.toml", "[segments.a]\naudio = '../out.wav'"),
           folder.write("media/b.toml", "[segments.a]\nbpm = 99\nmap = '../cues.csv'"),
           folder.write("media/c.sm", "#MUSIC:../out.wav;\n#OFFSET:0;\n#BPMS:0=120;")}) {
    EXPECT_THAT(load("load " + words), HasSubstr("not in the daemon's media folders")) << words;
  }
  EXPECT_THAT(load("batch 'load ../out.wav'"), HasSubstr("not in the daemon's media folders"));
}

TEST_F(Media, WithNoFoldersOnlyASilentClockLoads) {
  context.access.folders->clear();
  EXPECT_THAT(load("load " + files.folder.path("media/in.wav")), HasSubstr("--media"));
  EXPECT_EQ(load("load --bpm 120"), "");
}

TEST_F(Media, AReloadIsConfinedLikeItsLoad) {
  const std::string show = files.folder.write("media/show.toml", "[segments.a]\naudio = 'in.wav'");
  ASSERT_EQ(load("load " + show), "");
  files.run_to(0.1);
  static_cast<void>(files.folder.write("media/show.toml", "[segments.a]\naudio = '../out.wav'"));
  EXPECT_THAT(files.refusal_of("reload"), HasSubstr("media folders"));
}

TEST(LocalUsers, AMessageKeepsItsUserWhenItsDescriptorGoesToAnotherConnection) {
  LocalUsers users;
  users.add_connection(7, 1001);
  const std::uint64_t at_their_handshake = users.connections();
  users.add_connection(7, std::nullopt);
  EXPECT_EQ(users.user_of(7, at_their_handshake), 1001);
  EXPECT_EQ(users.user_of(7, users.connections()), std::nullopt);
  EXPECT_EQ(users.user_of(8, users.connections()), platform::kUnknownUser);
}

TEST(LostDevice, TheClockStandsAtTheFirstFrameThatWasNotRendered) {
  Renderer renderer;
  const Output output({.device = {"null"}}, renderer);  // It is never started.
  const Priorities priorities;
  LiveState state(renderer, output, priorities, {});
  const auto conductor = std::make_shared<Conductor>(SampleRate{}, 0);
  state.set_plan(conductor->plan(), conductor);
  std::vector<float> stereo(960);
  const DaemonTime long_ago = daemon_now() - 1h;
  for (int block = 0; block < 50; ++block) {
    renderer.render(stereo, {long_ago + block * 10ms, 20ms});
  }
  state.update_clock();
  const LiveState::Present present = state.present();
  EXPECT_FALSE(present.device_running);
  EXPECT_EQ(present.timeline.clock.frame_at(long_ago + 30min).nearest().index, 24'000);
  EXPECT_LT(std::chrono::abs(present.rendered_until - (long_ago + 520ms)), 1us);

  // Its first callback back still has the old stamps, and so does not count.
  renderer.render(stereo, {daemon_now(), 20ms});
  state.update_clock();
  EXPECT_FALSE(state.device_running());
}

}  // namespace
}  // namespace beatd::test
