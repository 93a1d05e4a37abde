// Seeded scripts of every command, checked against the promises in docs/architecture.md.
// BEATD_SEEDS=FIRST-LAST runs other seeds than the quick share.

#include <spdlog/spdlog.h>

#include <regex>

#include "cli/subcommands.hpp"
#include "promises/script_run.hpp"

namespace beatd::test {
namespace {

#define REQUIRE(holds, ...)                           \
  if (!(holds)) {                                     \
    throw std::logic_error(fmt::format(__VA_ARGS__)); \
  }

/// Half of the commands come on a round time, which is often the very frame of an event.
Script random_script(AnyCommand& random) {
  int version = static_cast<int>(random.below(Music::kShowVersions));
  Script script{{0, "load " + random.load(), version}};
  for (int count = 0; count < 16; ++count) {
    const auto step =
        static_cast<FrameCount>(random.below(2) == 0 ? random.below(800) : random.below(7000));
    FrameCount frame = script.back().frame + (random.below(10) == 0 ? 0 : step);
    frame = random.below(2) == 0 ? frame : (frame + 399) / 400 * 400;
    std::string command = random.next();
    version = command.starts_with("reload") ? static_cast<int>(random.below(Music::kShowVersions))
                                            : version;
    script.push_back({frame, std::move(command), version});
  }
  return script;
}

/// Promise 1. Each command is answered, and each that waits lands or is dropped, once and for all
/// its players alike. If nothing else is accepted meanwhile, it lands where its receipt said.
void check_accepted_commands(const ScriptRun& run) {
  std::map<std::string, std::map<std::string, std::vector<const Event*>>> stories;
  for (const Dispatch& each : *run.heard.at("transport/")) {
    if (const Event& event = each.event; event.payload.contains("id")) {
      stories[event.payload.at("id")][event.player].push_back(&event);
    }
  }
  for (auto answer = run.answers.begin(); answer != run.answers.end(); ++answer) {
    REQUIRE(answer->outcome, "'{}' was not answered", answer->command);
    const auto* receipt = std::get_if<Receipt>(&*answer->outcome);
    if (receipt == nullptr || answer->command.starts_with("cancel")) {
      continue;
    }
    const auto& by_player = stories[std::to_string(receipt->id)];
    REQUIRE(!by_player.empty() || receipt->frame == Frame{answer->frame}, "'{}' waits unannounced",
            answer->command);
    for (const auto& [player, story] : by_player) {
      REQUIRE(story.size() == 2 && story[0]->name == "waiting", "'{}' has {} events",
              answer->command, story.size());
      const Event& end = *story[1];
      const Event& first_end = *by_player.begin()->second.back();
      REQUIRE(end.name == first_end.name && end.frame == first_end.frame, "'{}' came apart",
              answer->command);
      REQUIRE(end.name == "landed" || !end.payload.at("cause").empty(), "'{}' has no cause",
              answer->command);
      const bool left_alone =
          std::none_of(answer + 1, run.answers.end(), [&](const ScriptRun::Answer& later) {
            return later.frame <= std::min(end.frame, receipt->frame.value_or(end.frame)).index &&
                   later.outcome && later.outcome->index() == 0;
          });
      REQUIRE(
          !left_alone || !receipt->frame || (end.name == "landed" && end.frame == receipt->frame),
          "'{}' was promised for {}, and {} at {}", answer->command, receipt->frame->index,
          end.name, end.frame.index);
    }
  }
}

/// Promise 2.
void check_ids(const Log& told, const Log& heard) {
  struct Promise {
    const Event* first;
    const Event* last;
    bool heard = false;
  };
  std::map<std::string_view, Promise> promises;
  const auto check_same = [](const Event& first, const Event& event) {
    REQUIRE(
        first.topic == event.topic && first.name == event.name && first.payload == event.payload,
        "{} names both {} and {}", event.id, first.topic, event.topic);
  };
  for (const Dispatch& each : told) {
    const Event& event = each.event;
    const auto [promise, is_new] = promises.try_emplace(event.id, Promise{&event, &event});
    REQUIRE(is_new == (event.revision == Revision::none),
            "{} is announced twice, or revised unannounced", event.id);
    REQUIRE(promise->second.last->revision != Revision::cancelled, "{} returns at {}", event.id,
            seconds_of(each.due));
    check_same(*promise->second.first, event);
    promise->second.last = &event;
  }
  for (const Dispatch& each : heard) {
    const Event& event = each.event;
    const auto promise = promises.find(event.id);
    REQUIRE(promise != promises.end(), "{} {} is heard unannounced at {}", event.id, event.name,
            event.frame.index);
    const Event& last = *promise->second.last;
    REQUIRE(!std::exchange(promise->second.heard, true), "{} is heard twice", event.id);
    REQUIRE(last.revision != Revision::cancelled && last.revision != Revision::held &&
                last.frame == event.frame,
            "{} {} is heard at {}, but was last given revision {} for {}", event.id, event.name,
            event.frame.index, static_cast<int>(last.revision), last.frame.index);
    check_same(last, event);
  }
  for (const auto& [id, promise] : promises) {
    REQUIRE(promise.heard || promise.last->revision == Revision::cancelled,
            "{} {} for {} is neither heard nor cancelled", id, promise.last->name,
            promise.last->frame.index);
  }
}

/// Promise 4. The start and the end of a span have ids that differ only in their kind.
void check_spans(const ScriptRun& run) {
  std::map<std::string, Frame> started;
  for (const Dispatch& each : *run.heard.at("cue/")) {
    if (std::string id = each.event.id; each.event.duration_seconds > 0) {
      started[id.replace(id.rfind("/cue/"), 5, "/cue_end/")] = each.event.frame;
    }
  }
  for (const Dispatch& each : *run.heard.at("cue_end/")) {
    const auto start = started.extract(each.event.id);
    REQUIRE(start && start.mapped() < each.event.frame, "{} {} ends at {} without having started",
            each.event.id, each.event.name, each.event.frame.index);
  }
  REQUIRE(started.empty(), "{}, begun at {}, never ends", started.begin()->first,
          started.begin()->second.index);
}

/// Promise 5.
void check_transport(const ScriptRun& run) {
  static const std::map<std::string, PlayState> kStates{{"play", PlayState::playing},
                                                        {"resume", PlayState::playing},
                                                        {"load", PlayState::paused},
                                                        {"pause", PlayState::paused},
                                                        {"stop", PlayState::stopped}};
  const Log& log = *run.heard.at("transport/");
  auto next = log.begin();
  ScriptRun::Checkpoint believed;
  for (const ScriptRun::Checkpoint& truth : run.checkpoints) {
    for (; next != log.end() && next->event.frame <= truth.frame; ++next) {
      const Event& event = next->event;
      if (kStates.contains(event.name)) {
        believed.states[event.player] = kStates.at(event.name);
      } else if (event.name == "waiting") {
        believed.waiting.emplace(event.player, event.payload.at("id"));
      } else if (event.name == "landed" || event.name == "dropped") {
        believed.waiting.erase({event.player, event.payload.at("id")});
      }
    }
    for (const auto& [player, state] : truth.states) {
      REQUIRE(believed.states[player] == state, "at {}, {} is in state {}, but transport/ says {}",
              truth.frame.index, player, static_cast<int>(state),
              static_cast<int>(believed.states[player]));
    }
    REQUIRE(believed.waiting == truth.waiting, "at {}, transport/ says that other commands wait",
            truth.frame.index);
  }
}

void check_sound(ScriptRun& run) {
  const Stage& stage = run.stage;
  REQUIRE(run.stage.device().starved_blocks() == 0, "some audio was not there in time");
  for (std::size_t frame = 0; frame < stage.audio.size(); ++frame) {
    REQUIRE(std::abs(stage.right[frame] - stage.audio[frame] * Music::kRightOfLeft) < 1e-5,
            "left and right differ at {}", frame);
  }
}

void check_alone(ScriptRun& run) {
  check_accepted_commands(run);
  for (const auto& [kind, told] : run.told) {
    check_ids(*told, *run.heard.at(kind));
  }
  check_spans(run);
  check_transport(run);
  check_sound(run);
}

/// Twin runs must give the same events, as far as `describe` tells. It gives nothing to skip one.
template <class Describe>
void check_same_events(const ScriptRun& first, const ScriptRun& second, Describe describe) {
  for (const std::string kind : kKinds) {
    std::array<std::vector<std::pair<std::string, FrameCount>>, 2> lists;
    for (const ScriptRun* run : {&first, &second}) {
      for (const Dispatch& each : *run->heard.at(kind)) {
        if (const std::string text = describe(each.event); !text.empty()) {
          lists.at(run == &first ? 0 : 1)
              .emplace_back(each.event.topic + each.event.name + ' ' + text,
                            each.event.frame.index);
        }
      }
      lists.at(run == &first ? 0 : 1).emplace_back("nothing more", 0);
    }
    const auto [one, other] = std::ranges::mismatch(
        lists[0], lists[1], [](auto& a, auto& b) { return a.first == b.first; });
    REQUIRE(one == lists[0].end(), "the twin has {} at {} in place of {} at {}", other->first,
            other->second, one->first, one->second);
  }
}

class Promises : public testing::Test {
 protected:
  /// Returns what was found wrong, if anything.
  std::string check_seed(unsigned seed) {
    const unsigned twin = seed % 4;
    AnyCommand random(
        seed, music_,
        {.one_player = twin < 2, .no_clock_times = twin < 2, .whole_frames = twin == 1});
    const Script script = random_script(random);
    ScriptRun run(music_, 500, true);
    try {
      run.play(script);
      check_alone(run);
      count(run);
      if (twin < 2) {
        check_stretched(run, script, random.below(script.size()), twin == 0);
      } else if (twin == 2) {
        check_as_shows(run, script, random.loads());
      } else {
        check_beside_a_stalled_player(run, script);
      }
    } catch (const std::exception& error) {
      std::string story;
      for (const Dispatch& each : *run.heard.at("transport/")) {
        const Event& event = each.event;
        const auto command = event.payload.find("command");
        story += fmt::format("{} {} {}{}; ", event.frame.index, event.player, event.name,
                             command != event.payload.end() ? ' ' + command->second : "");
      }
      return fmt::format("seed {}: {}\n{}transport: {}", seed, error.what(), text_of(script),
                         story);
    }
    return {};
  }

  /// Takes a script as a finding prints it, with MUSIC in place of the folder.
  void check_script(const std::string& text) {
    Script script;
    const std::regex line(R"(([\d.]+) (.*) # show (\d))");
    for (std::sregex_iterator each(text.begin(), text.end(), line), end; each != end; ++each) {
      script.push_back({std::llround(std::stod(each->str(1)) * Music::kRate),
                        std::regex_replace(each->str(2), std::regex("MUSIC/"), music_.path("")),
                        std::stoi(each->str(3))});
    }
    ScriptRun run(music_, 500, true);
    run.play(script);
    check_alone(run);
    check_beside_a_stalled_player(run, script);
  }

  /// How often each thing that could go wrong has happened at all.
  std::map<std::string, int> seen;

 private:
  void count(const ScriptRun& run) {
    for (const Dispatch& each : *run.heard.at("transport/")) {
      ++seen[each.event.name];
    }
    for (const auto& [kind, log] : run.told) {
      for (const Dispatch& each : *log) {
        ++seen[std::array{"announced", "retimed", "held", "cancelled"}.at(
            static_cast<std::size_t>(each.event.revision))];
      }
    }
  }

  /// Promise 3. A pause, or half speed, goes in after a line of the script.
  void check_stretched(const ScriptRun& run, const Script& script, std::size_t after, bool pauses) {
    ScriptRun twin(music_, 500, pauses);
    FrameCount added = 0;
    for (std::size_t index = 0; index < script.size(); ++index) {
      const ScriptLine& line = script[index];
      twin.give({line.frame + added, line.command, line.show_version});
      const FrameCount gap = index + 1 < script.size() ? script[index + 1].frame - line.frame
                                                       : ScriptRun::kLastStretch;
      if (index < after || added > 0 || gap < 4) {
        continue;
      }
      const FrameCount start = line.frame + gap / 2;
      twin.run_to(start);
      if (twin.stage.position().state != PlayState::playing) {
        continue;
      }
      added = pauses ? 9000 : gap - gap / 2;
      ++seen[pauses ? "a pause put in" : "half speed put in"];
      twin.give({start, pauses ? "pause" : "speed 0.5", line.show_version});
      twin.give(
          {start + (pauses ? added : 2 * added), pauses ? "resume" : "speed 1", line.show_version});
      for (const auto& [kind, log] : twin.told) {
        for (const Dispatch& each : *log) {
          // It does take the place of a later pause.
          REQUIRE(each.event.revision != Revision::cancelled || kind == "transport/" ||
                      seconds_of(each.due) * Music::kRate < static_cast<double>(start) - 0.5,
                  "a pause at {} cancels {} {}", start, each.event.id, each.event.name);
        }
      }
    }
    twin.finish(script.back().frame + ScriptRun::kLastStretch + added);
    check_same_events(run, twin, [](const Event& event) {
      const bool on_grid = event.kind == EventKind::beat || event.kind == EventKind::bar;
      return event.kind == EventKind::transport ? ""
             : on_grid ? fmt::format("{} {}", event.position.segment, event.index)
                       : "-";
    });
  }

  /// Promise 6. Each song, chart, folder and list gives way to the show that is written from it.
  void check_as_shows(const ScriptRun& run, Script script, const std::vector<std::string>& loads) {
    for (std::size_t index = 1; index < loads.size(); ++index) {
      const std::string show = music_.path(fmt::format("written{}.toml", index));
      if (!std::filesystem::exists(show)) {
        v1::Load settings = parse("load " + loads[index]).load();
        cli::InspectOptions options{
            {settings.more_paths().begin(), settings.more_paths().end()}, {}, false, show, {}};
        options.files.insert(options.files.begin(), settings.path().empty() ? 0 : 1,
                             settings.path());
        settings.clear_path();
        settings.clear_more_paths();
        cli::inspect(settings, options);
      }
      for (ScriptLine& line : script) {
        for (std::size_t at = 0;
             (at = line.command.find("load " + loads[index])) != std::string::npos;) {
          line.command.replace(at + 5, loads[index].size(), show);
          ++seen["a written show"];
        }
      }
    }
    ScriptRun twin(music_, 173, false);
    twin.play(script);
    check_same_events(run, twin, [](const Event& event) {
      return fmt::format("{} {}", event.id, event.frame.index);
    });
    REQUIRE(run.stage.audio == twin.stage.audio, "the written shows sound different");
  }

  /// Promise 7. One player's audio never comes, and another's many cues are edited.
  void check_beside_a_stalled_player(const ScriptRun& run, const Script& script) {
    ScriptRun twin(music_, 500, false);
    const auto stalled =
        std::make_shared<Synthetic>(SampleRate{Music::kRate}, 80'000, frame_number);
    stalled->decoded = 0;
    twin.stage.give({.steps = {{action::Load{show_of(song(score_at(120), stalled))}, "stalled"}}});
    twin.stage.give({.steps = {{action::Load{many_cues_}, "busy"}}});
    for (const ScriptLine& line : script) {
      twin.run_to(line.frame);
      twin.stage.say("seek 1s --player stalled");
      twin.stage.say("add-cue more 100s --player busy");
      twin.give(line);
    }
    twin.finish(script.back().frame + ScriptRun::kLastStretch);
    check_same_events(run, twin, [](const Event& event) {
      return event.player == "busy" ? "" : std::to_string(event.frame.index);
    });
    REQUIRE(run.stage.audio == twin.stage.audio, "the other players changed the sound");
  }

  static std::vector<Cue> far_cues() {
    std::vector<Cue> cues;
    cues.reserve(10'000);
    for (int index = 0; index < 10'000; ++index) {
      cues.push_back(cue("far", 60 + index * 0.01));
    }
    return cues;
  }

  Music music_;
  std::shared_ptr<const Show> many_cues_ =
      show_of(silent({std::nullopt, {}, CueList::numbered(far_cues())}));
};

TEST_F(Promises, HoldForAnyCommandsInAnyOrder) {
  const char* chosen = std::getenv("BEATD_SEEDS");
  const auto range = words::split(chosen != nullptr ? chosen : BEATD_QUICK_SEEDS, '-');
  const auto first = static_cast<unsigned>(words::to_number(range.front()).value());
  const auto last = static_cast<unsigned>(words::to_number(range.back()).value());
  spdlog::set_level(spdlog::level::err);
  int findings = 0;
  for (unsigned seed = first; seed <= last && findings < 12; ++seed) {
    if (const std::string finding = check_seed(seed); !finding.empty()) {
      ADD_FAILURE() << finding;
      ++findings;
    }
  }
  for (const char* thing : {"play", "pause", "resume", "stop", "load", "seek", "state", "waiting",
                            "landed", "dropped", "announced", "retimed", "held", "cancelled",
                            "a pause put in", "half speed put in", "a written show"}) {
    EXPECT_TRUE(last - first < 30 || seen[thing] > 0) << "the scripts never led to " << thing;
  }
}

TEST_F(Promises, HoldInTheRareScriptsThatOnceBrokeThem) {
  int count = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(BEATD_SOURCE_DIR "/tests/promises/scripts")) {
    EXPECT_NO_THROW(check_script(read_text(file))) << file;
    ++count;
  }
  EXPECT_GT(count, 0);
}

TEST(RandomCommands, IncludeEveryCommandOfTheWordsAndOfTheProtocol) {
  const Music music;
  AnyCommand random(1, music);
  std::vector<std::string> words;
  for (const wire::CommandHelp& help : wire::command_help()) {
    words.emplace_back(help.name);
  }
  EXPECT_THAT(random.verbs(), testing::UnorderedElementsAreArray(words));

  std::set<int> actions;
  for (int count = 0; count < 5000; ++count) {
    actions.insert(parse(random.next()).action_case());
  }
  EXPECT_EQ(actions.size(), v1::Command::descriptor()->FindOneofByName("action")->field_count());
}

}  // namespace
}  // namespace beatd::test
