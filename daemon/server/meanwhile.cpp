#include "server/meanwhile.hpp"

namespace beatd {

void Meanwhile::note(const v1::Command& accepted) {
  const std::scoped_lock lock(mutex_);
  const std::string player = accepted.player().empty() ? "main" : accepted.player();
  note_step(accepted, player);
  for (const v1::Command& step : accepted.batch().commands()) {
    note_step(step, step.player().empty() ? player : step.player());
  }
}

void Meanwhile::note_step(const v1::Command& step, const std::string& player) {
  if (step.has_pause() || step.has_stop() || step.has_resume()) {
    wishes_[player].silence = !step.has_resume();
  } else if (step.has_gain()) {
    wishes_[player].gain = step.gain().value();
  }
}

void Meanwhile::apply_to(v1::SavedPlayer& player) const {
  const std::scoped_lock lock(mutex_);
  const auto found = wishes_.find(player.name());
  if (found == wishes_.end()) {
    return;
  }
  player.set_gain(found->second.gain.value_or(player.gain()));
  if (found->second.silence && player.play_state() == v1::Position::PLAYING) {
    player.set_play_state(v1::Position::PAUSED);
  }
}

}  // namespace beatd
