#include <fmt/format.h>

#include "bridge/access.hpp"
#include "bridge/midi.hpp"
#include "bridge/os2l.hpp"
#include "bridge/osc.hpp"
#include "client/rig.hpp"
#include "playhead.hpp"
#include "support/folder.hpp"

namespace beatd::test {
namespace {

using bridge::Cueing;
using Lines = std::vector<std::string>;

/// One output on virtual time. Each thing that it sends is logged as `seconds text`.
class Bridge : public Rig {
 protected:
  struct LoggedPort final : bridge::MidiPort {
    explicit LoggedPort(Bridge& test) : owner(test) {}
    void send(const bridge::MidiBytes& message, ClientTime /*due*/) override {
      owner.note(fmt::format("{:02X}", fmt::join(message, " ")));
    }
    Bridge& owner;
  };

  /// Starts the one output of a rig file.
  void start(std::string_view text) {
    const Folder folder;
    const bridge::Rig rig = bridge::read_rig(folder.write("rig.toml", text));
    const Nanoseconds offset = !rig.osc.empty() ? rig.osc[0].offset : Nanoseconds{};
    follower->set_offsets(bridge::offsets_for(offset));
    cueing.emplace(bridge::Music{[this](const std::string& topic, const SubscribeOptions& options,
                                        const EventCallback& callback) {
                                   return Subscription{
                                       follower,
                                       std::make_shared<client::Subscriber>(
                                           words::parse_selector(topic), options, callback)};
                                 },
                                 {},
                                 [this](ClientTime time, std::string_view player) {
                                   return client::position_shown(
                                       *client::ViewCell::Reader(follower->views()), player, time);
                                 },
                                 [this] { return now; }},
                   offset);
    if (!rig.osc.empty()) {
      output_ = osc_output(rig.osc[0], *cueing, [this](const bridge::OscMessage& message) {
        std::string words = message.address;
        for (const bridge::Value& value : message.arguments) {
          words += fmt::format(" {}:{}", "ifs"[value.index()], bridge::text_of(value));
        }
        note(words);
      });
    } else if (!rig.os2l.empty()) {
      output_ = os2l_output(rig.os2l[0], *cueing, [this](const std::string& json) { note(json); });
    } else {
      output_ = midi_output(rig.midi.at(0), *cueing, std::make_shared<LoggedPort>(*this));
    }
  }

  /// The music starts at 1 s, when the client is following.
  void play(Score score) {
    give_at(0.5, [&] {
      stage.give(
          {.steps = {{action::Load{show_of(silent(std::move(score)))}}}, .not_before = {48'000}});
    });
  }
  void give_at(double seconds, const std::function<void()>& give) {
    live_to(seconds);
    give();
  }
  void say_at(double seconds, std::string_view command) {
    give_at(seconds, [&] { stage.say(command); });
  }

  void live_to(double seconds) {
    for (; tick_ < std::lround(seconds * 100); ++tick_) {
      const ClientTime from = now;
      run_to(static_cast<double>(tick_ + 1) / 100, false);
      const ClientTime to = std::exchange(now, from);
      for (; now < to; now = std::min({to, now + 1ms, std::max(now, cueing->agenda.next_due())})) {
        poll();
        cueing->agenda.run_due(now);
      }
    }
  }

  [[nodiscard]] Lines sent(std::string_view with = "", std::string_view without = "\n") const {
    Lines found;
    std::ranges::copy_if(log, std::back_inserter(found), [&](const std::string& line) {
      return line.contains(with) && !line.contains(without);
    });
    return found;
  }

  Lines log;
  std::optional<Cueing> cueing;

 private:
  void note(const std::string& text) {
    log.push_back(fmt::format("{:.3f} {}", to_seconds(now - local(0)), text));
  }

  long tick_ = 0;
  std::unique_ptr<bridge::Output> output_;
};

TEST_F(Bridge, AnEarlyOutputSendsTheBeatOfTwoSecondsAt1920) {
  start("[[osc]]\nto = 7000\noffset = '-80ms'");
  play(score_at(120));
  live_to(2.4);
  EXPECT_EQ(sent("/beat ").at(2), "1.920 /beatd/beat i:3 i:1 f:120");
}

TEST_F(Bridge, ALateOutputSendsTheBeatOfTwoSecondsAt2300) {
  start("[[osc]]\nto = 7000\noffset = '300ms'");
  play(score_at(120));
  live_to(2.4);
  EXPECT_EQ(sent("/beat ").at(2), "2.300 /beatd/beat i:3 i:1 f:120");
}

TEST_F(Bridge, AfterAStallOfAMinuteItSendsTheNextBeatAndNoneOfTheOld) {
  start("[[os2l]]");
  play(score_at(120));
  live_to(1.2);
  log.clear();
  run_to(61.25, false);
  for (; now < local(61.9); now += 1ms) {
    poll();
    cueing->agenda.run_due(now);
  }
  EXPECT_THAT(log, ElementsAre(R"(61.500 {"evt":"beat","change":true,"pos":121,"bpm":120.0})"));
}

TEST_F(Bridge, DefaultOscAddressesKeepNamesAsText) {
  start("[[osc]]\nto = 7000");
  play(score_at(120, {cue("attack/big axe", 0.1), cue("../*{a,b}//é", 0.2, 0.1)}));
  live_to(1.4);
  EXPECT_THAT(log,
              ElementsAre("1.000 /beatd/segment/clock f:1", "1.000 /beatd/bar i:1 i:4",
                          "1.000 /beatd/beat i:1 i:1 f:120", "1.100 /beatd/cue/attack/big_axe f:1",
                          "1.200 /beatd/cue/%2E%2E/%2A%7Ba%2Cb%7D/_/%C3%A9 f:1",
                          "1.300 /beatd/cue_end/%2E%2E/%2A%7Ba%2Cb%7D/_/%C3%A9 f:1"));
}

TEST_F(Bridge, ACueCannotAddToAConsoleCommand) {
  start(
      "[[osc]]\npreset = 'grandMA3'\n[[osc.map]]\ntopic = 'cue/'\naddress = '/{name}/x'\nargs = "
      "['Go {name}']");
  play(score_at(128, {cue("go/A b\"; Delete 1", 0.1)}));
  live_to(3);
  EXPECT_THAT(log, ElementsAre("1.000 /cmd s:Master 3.1 At BPM 128",
                               "1.100 /cmd s:Go+ Sequence \"A b__ Delete 1\"",
                               "1.100 /go%2FA_b%22%3B_Delete_1/x s:Go go_A_b___Delete_1"));
}

TEST_F(Bridge, ResolumeGetsItsTempoAsAPartOfItsRange) {
  start("[[osc]]\npreset = 'resolume'");
  play(score_at(128, {cue("column/3", 0.2)}));
  live_to(1.4);
  EXPECT_THAT(sent("/tempo "), ElementsAre("1.000 /composition/tempocontroller/tempo f:0.225"));
  EXPECT_THAT(sent("columns"), ElementsAre("1.200 /composition/columns/3/connect i:1",
                                           "1.250 /composition/columns/3/connect i:0"));
}

TEST_F(Bridge, EveryPressIsReleasedOnce) {
  start("[[osc]]\npreset = 'qlcplus'");
  play(score_at(
      120, {cue("a", 0.1), cue("a", 0.12), cue("b", 0.3, 0.4), cue("c", 0.8, 9), cue("d", 2, 9)}));
  say_at(2, "seek 2.5s");
  say_at(2.1, "stop");
  live_to(2.5);
  EXPECT_THAT(sent("cue/a"), ElementsAre("1.100 /beatd/cue/a f:1", "1.120 /beatd/cue/a f:0",
                                         "1.120 /beatd/cue/a f:1", "1.170 /beatd/cue/a f:0"));
  EXPECT_THAT(sent("cue/b"), ElementsAre("1.300 /beatd/cue/b f:1", "1.700 /beatd/cue/b f:0"));
  EXPECT_EQ(sent("cue/c").back(), "2.100 /beatd/cue/c f:0");
  EXPECT_THAT(sent("cue/d"), ElementsAre("2.000 /beatd/cue/d f:1", "2.100 /beatd/cue/d f:0"));
}

TEST_F(Bridge, ASpanThatIsPressedEarlyAndCalledOffIsReleased) {
  start("[[osc]]\npreset = 'qlcplus'\noffset = '-500ms'");
  play(score_at(120, {cue("fog", 1, 2)}));
  say_at(1.7, "stop");
  live_to(2);
  EXPECT_THAT(sent("fog"), ElementsAre("1.500 /beatd/cue/fog f:1", "1.704 /beatd/cue/fog f:0"));
}

TEST_F(Bridge, Os2lDropsPressesInABurstButNoRelease) {
  start("[[os2l]]");
  std::vector<Cue> cues;
  cues.reserve(90);
  for (int index = 0; index < 90; ++index) {
    cues.push_back(cue(std::to_string(index % 7), 0.1 + index * 0.001));
  }
  play(score_at(20, cues));
  live_to(3);
  EXPECT_LT(sent("\"on").size(), 40);
  EXPECT_EQ(sent("\"on").size(), sent("\"off").size());
}

TEST_F(Bridge, Os2lMessagesAreSpacedApart) {
  start("[[os2l]]");
  play(score_at(120, {cue("say \"hi\"", 0.5)}));
  live_to(1.9);
  EXPECT_THAT(log, ElementsAre(R"(1.000 {"evt":"beat","change":true,"pos":0,"bpm":120.0})",
                               R"(1.500 {"evt":"beat","change":false,"pos":1,"bpm":120.0})",
                               R"(1.510 {"evt":"btn","name":"say \"hi\"","state":"on"})",
                               R"(1.550 {"evt":"btn","name":"say \"hi\"","state":"off"})"));
}

TEST_F(Bridge, MidiClockStartsStopsAndGivesTheSongPosition) {
  start("[[midi]]");
  play(score_at(125));  // A pulse each 20 ms.
  say_at(2, "pause --after 30ms");
  say_at(3, "resume --after 100ms");
  say_at(4, "seek bar 9 --after 200ms");
  say_at(5, "stop --after 30ms");
  live_to(6);
  EXPECT_THAT(sent("", "F8"),
              ElementsAre("0.998 F2 00 00", "0.998 FA", "2.030 FC", "3.148 F2 09 00", "3.148 FB",
                          "4.198 FC", "4.198 F2 00 01", "4.198 FB", "5.030 FC"));
  EXPECT_EQ(sent("F8").at(0), "1.000 F8");
  EXPECT_EQ(sent("F8").at(24), "1.480 F8");
}

TEST_F(Bridge, MidiTimecodeCountsQuarterFramesAndJumps) {
  start("[[midi]]\nclock = false\ntimecode = 25\ntimecode_start = '01:00:00:00'");
  play(score_at(120));
  say_at(2, "seek 61s --after 500ms");
  live_to(3);
  const Lines pieces = sent("F1");
  const auto first = std::ranges::find(pieces, "1.800 F1 04");  // 01:00:00:20, at rate 1.
  ASSERT_NE(first, pieces.end());
  EXPECT_THAT(Lines(first + 1, first + 9),
              ElementsAre("1.810 F1 11", "1.820 F1 20", "1.830 F1 30", "1.840 F1 40", "1.850 F1 50",
                          "1.860 F1 61", "1.870 F1 72", "1.880 F1 06"));
  EXPECT_THAT(sent("F0"), ElementsAre(HasSubstr("F0 7F 7F 01 01 21 00 00 00 F7"),
                                      HasSubstr("F0 7F 7F 01 01 21 01 01 00 F7")));
}

TEST_F(Bridge, CuesWithANoteAreNotes) {
  start("[[midi]]\nclock = false");
  play(score_at(
      120, {cue("plain", 0.1),
            {"kick", 200ms, 100ms, {{"pitch", "36"}, {"velocity", "90"}, {"channel", "10"}}}}));
  live_to(2);
  EXPECT_THAT(log, ElementsAre("1.200 99 24 5A", "1.300 89 24 00"));
}

TEST(DropFrameTimecode, SkipsTwoNumbersInNineMinutesOfTen) {
  const bridge::TimecodeRate rate = bridge::parse_timecode_rate("29.97");
  EXPECT_THAT(rate.digits(1799), ElementsAre(0, 0, 59, 29));
  EXPECT_THAT(rate.digits(1800), ElementsAre(0, 1, 0, 2));
  EXPECT_THAT(rate.digits(17'982), ElementsAre(0, 10, 0, 0));
  EXPECT_NEAR(rate.seconds_of("01:00:00;00"), 107'892 * 1.001 / 30, 1e-9);
  EXPECT_THAT(error_of([&] { static_cast<void>(rate.seconds_of("00:01:00:00")); }),
              HasSubstr("not timecode"));
}

TEST(RigFiles, GiveFileLineAndCause) {
  const Folder folder;
  const auto error = [&](std::string_view text) {
    return error_of([&] { bridge::read_rig(folder.write("rig.toml", text)); });
  };
  EXPECT_THAT(error("[[osc]]\nto = 1\nofset = '1s'"),
              HasSubstr("rig.toml:3: there is no key named 'ofset'"));
  EXPECT_THAT(error("[[osc]]\nto = 'desk'"), HasSubstr(":2: 'desk' is not a host and a port"));
  EXPECT_THAT(error("[[osc]]\npreset = 'resolum'"), HasSubstr("resolume"));
  EXPECT_THAT(error("[[os2l]]\noffset = 80"), HasSubstr(":2: '80' is not a time"));
  EXPECT_THAT(error("[[osc]]\nto = 1\n[[osc.map]]\ntopic = 'beat/'\naddress = '/{nam}'"),
              HasSubstr(":5: there is no field"));
  EXPECT_THAT(error("[[midi]]\n[[midi.map]]\ntopic = 'cues/'"),
              HasSubstr(":3: 'cues' is not a kind"));
  EXPECT_THAT(error("[[midi]]\n[[midi.map]]\ntopic = 'cue/'\nnote = 128"),
              HasSubstr(":4: a number from 0 to 127"));
  EXPECT_EQ(bridge::read_rig(BEATD_SOURCE_DIR "/config/rig.toml").osc.size(), 2);
  EXPECT_EQ(bridge::osc_preset("touchdesigner").routes.size(), 7);
}

TEST(WebAccess, IsForOurOwnPagesAndCommandsForThisMachine) {
  const bridge::WebSettings settings{.origins = {"http://localhost:5173/"},
                                     .hosts = {"Desk.local"}};
  const auto allowed = [&](const char* host, const char* origin) {
    return refusal({"127.0.0.1", host, origin}, settings).empty();
  };
  EXPECT_TRUE(allowed("127.0.0.1:17442", "http://127.0.0.1:17442"));
  EXPECT_TRUE(allowed("[::1]:17442", ""));
  EXPECT_TRUE(allowed("desk.local:17442", "http://localhost:5173"));
  EXPECT_FALSE(allowed("127.0.0.1:17442", "http://127.0.0.1:8000"));
  EXPECT_FALSE(allowed("127.0.0.1:17442", "null"));
  EXPECT_FALSE(allowed("127.0.0.1.example:17442", "http://127.0.0.1.example:17442"));
  EXPECT_FALSE(allowed("", ""));
  using enum bridge::Trust;
  EXPECT_EQ(bridge::trust_in({"::ffff:127.0.0.1", "localhost:1", ""}), own_user);
  EXPECT_EQ(bridge::trust_in({"127.0.0.1", "localhost:1", "", false, true}), other_user);
  EXPECT_EQ(bridge::trust_in({"10.0.0.2", "localhost:1", ""}), elsewhere);
  EXPECT_EQ(bridge::trust_in({"127.0.0.1", "desk.local", ""}), elsewhere);
  EXPECT_EQ(bridge::trust_in({"127.0.0.1", "localhost", "", true}), elsewhere);
}

}  // namespace
}  // namespace beatd::test
