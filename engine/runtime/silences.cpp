#include "runtime/silences.hpp"

#include "input/files.hpp"

namespace beatd {

Silences Silences::find(const Plan& plan, const BlockCache& blocks, Frame frame) {
  // Some frames, so that a sound which is just beginning counts.
  constexpr FrameCount kMoment = 16;
  Silences silences;
  for (const Player& player : plan.players) {
    for (const BlockId& id : blocks_needed(plan, player, frame, frame + kMoment)) {
      if (!blocks.find(id)) {
        const std::string failure = blocks.failure_of(id);
        silences.causes.try_emplace(
            player.name, failure.empty()
                             ? file_error(id.audio->path(), "it is not being read in time").what()
                             : failure);
        silences.recordings.insert(id.audio.get());
      }
    }
  }
  return silences;
}

}  // namespace beatd
