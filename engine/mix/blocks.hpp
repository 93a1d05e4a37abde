#pragma once

#include <array>
#include <map>

#include "beatd/plan.hpp"

namespace beatd {

/// Audio is read from disk, and held in memory, in blocks of this many frames.
constexpr FrameCount kBlockFrames = 8192;
using Block = std::array<std::array<float, kBlockFrames>, 2>;

struct BlockId {
  std::shared_ptr<const Recording> audio;
  FrameCount index = 0;
  int hertz = 0;  ///< The recording's rate, which a file that is replaced can change.

  auto operator<=>(const BlockId&) const = default;
};

/// The blocks that a player needs in [first, end), each once. It also builds the
/// sinc kernels that will read them.
std::vector<BlockId> blocks_needed(const Plan& plan, const Player& player, Frame first, Frame end);

/// It may wait for a disk. Null if that audio is not decoded yet. Throws Error.
std::shared_ptr<const Block> read_block(const BlockId& id);

/// The audio that a stretch of a plan needs, in memory. It never changes once the audio thread has
/// it, so that reads it without a lock.
class BlockSet {
 public:
  void add(const BlockId& id, std::shared_ptr<const Block> block) {
    entries_[{id.audio.get(), id.index}] = {std::move(block), id};
  }

  /// [audio thread] Returns false if it had to put silence for audio that is not here.
  [[nodiscard]] bool copy(const Recording& audio, FrameCount first, FrameCount count,
                          std::array<float*, 2> out) const noexcept;

 private:
  struct Entry {
    std::shared_ptr<const Block> block;
    BlockId id;  ///< It holds the recording, so that no other takes its address.
  };

  std::map<std::pair<const Recording*, FrameCount>, Entry> entries_;
};

}  // namespace beatd
