#pragma once

#include "support/any_command.hpp"
#include "support/stage.hpp"

namespace beatd::test {

struct ScriptLine {
  FrameCount frame = 0;
  /// `cancel N` is for the Nth last command that had to wait, since ids differ between twin runs.
  std::string command;
  int show_version = 0;
};
using Script = std::vector<ScriptLine>;

inline std::string text_of(const Script& script) {
  std::string text;
  for (const ScriptLine& line : script) {
    text += fmt::format("{:.6f} {}  # show {}\n", static_cast<double>(line.frame) / Music::kRate,
                        line.command, line.show_version);
  }
  return text;
}

constexpr std::array kKinds{"transport/", "cue_end/", "segment/", "bar/", "beat/", "cue/"};

/// Plays a script, and keeps all that subscribers and the giver of the commands were told.
class ScriptRun {
 public:
  /// What was true just before a line of the script.
  struct Checkpoint {
    Frame frame;
    std::map<std::string, PlayState> states{};
    std::set<std::pair<std::string, std::string>> waiting{};  ///< Each player, with a command's id.
  };
  struct Answer {
    FrameCount frame;
    std::string command;
    std::optional<Outcome> outcome{};
  };

  ScriptRun(const Music& music, FrameCount block, bool with_leads)
      : stage({{Music::kRate}, block, 5ms}), music_(music) {
    for (const std::string kind : kKinds) {
      heard[kind] = &stage.watch(kind);
      if (with_leads) {
        told.emplace_back(kind, &stage.watch("lead/900ms/" + kind));
      }
    }
    if (with_leads) {
      told.emplace_back("cue/", &stage.watch("lead/2beats/cue/"));
      told.emplace_back("beat/", &stage.watch("lead/-300ms/beat/"));
    }
  }

  void run_to(FrameCount frame) {
    if (stage.device().now().index < frame) {
      stage.device().run_to({frame});
      note_checkpoint(Frame{frame - 1});
    }
  }

  void give(const ScriptLine& line) {
    run_to(line.frame);
    music_.edit_show(line.show_version);
    v1::Command command = parse(line.command);
    if (command.has_cancel()) {
      command.set_cancel(
          command.cancel() <= waited_.size() ? waited_[waited_.size() - command.cancel()] : 1);
    }
    Answer& answer = answers.emplace_back(Answer{line.frame, line.command});
    stage.device().submit(command, [this, &answer](const Outcome& outcome) {
      EXPECT_FALSE(answer.outcome) << "it was answered twice: " << answer.command;
      answer.outcome = outcome;
      if (const auto* receipt = std::get_if<Receipt>(&outcome);
          receipt != nullptr && receipt->frame != Frame{answer.frame}) {
        waited_.push_back(receipt->id);
      }
    });
    // The file of the show may be another by the next line.
    if (line.command.contains("load") || command.has_cancel()) {
      stage.device().take_commands();
    }
  }

  /// Stops everything, and runs on until the last event has been sent.
  void finish(FrameCount frame) {
    for (const std::string player : {"main", "two", "three"}) {
      give({frame, "stop --player " + player});
    }
    run_to(frame + Music::kRate / 2);
  }

  void play(const Script& script) {
    std::ranges::for_each(script, [&](const ScriptLine& line) { give(line); });
    finish(script.back().frame + kLastStretch);
  }

  static constexpr FrameCount kLastStretch = FrameCount{2} * Music::kRate;

  Stage stage;
  std::map<std::string, const Log*> heard;
  std::vector<std::pair<std::string, const Log*>> told;
  std::deque<Answer> answers;
  std::vector<Checkpoint> checkpoints;

 private:
  void note_checkpoint(Frame frame) {
    Checkpoint& checkpoint = checkpoints.emplace_back(Checkpoint{frame});
    for (const Player& player : stage.timeline().plan->players) {
      // In the gap between two items of a playlist there is no position, but the player goes on.
      const Voice* voice = player.voice_at(frame);
      const bool paused = player.transport.motion_at(frame).paused;
      checkpoint.states[player.name] = voice != nullptr && voice->goes_on()
                                           ? paused ? PlayState::paused : PlayState::playing
                                           : position_at(player, frame).state;
    }
    Conductor conductor = stage.device().conductor();
    conductor.advance(frame);
    for (const auto& waiting : conductor.waiting()) {
      for (const std::string& player : waiting.order->players()) {
        checkpoint.waiting.emplace(player, std::to_string(waiting.id));
      }
    }
  }

  const Music& music_;
  std::vector<OrderId> waited_;
};

}  // namespace beatd::test
