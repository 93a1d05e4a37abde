#pragma once

#include <array>
#include <memory>
#include <vector>

#include "beatd/plan.hpp"

namespace beatd {

/// The audio that a stretch of a plan needs, in memory. It never changes once made, so the audio
/// thread reads it without a lock; the next one shares the blocks that are still needed.
class BlockSet {
 public:
  static constexpr FrameCount kBlockFrames = 8192;
  /// Sets to take blocks from before reading any.
  using Earlier = std::initializer_list<const BlockSet*>;

  /// [engine thread] Reads what the plan needs in [first, end), and builds its sinc kernels.
  /// Returns false if some of that is not decoded yet.
  bool load(const Plan& plan, Frame first, Frame end, Earlier earlier);

  /// [audio thread] Returns false if it had to put silence for audio that is not here.
  [[nodiscard]] bool copy(const Recording& audio, FrameCount first, FrameCount count,
                          std::array<float*, 2> out) const noexcept;

  [[nodiscard]] std::size_t size() const { return entries_.size(); }

 private:
  using Block = std::array<std::array<float, kBlockFrames>, 2>;
  using Key = std::pair<std::uintptr_t, FrameCount>;
  struct Entry {
    Key key;
    std::shared_ptr<const Block> block;
    std::shared_ptr<const Recording> audio;  ///< Held, so that no other takes its address.
  };

  static Key key_of(const Recording& audio, FrameCount block) {
    return {reinterpret_cast<std::uintptr_t>(&audio), block};
  }
  [[nodiscard]] const Entry* find(Key key) const noexcept;
  bool load_block(const std::shared_ptr<const Recording>& audio, FrameCount block, Earlier earlier);

  std::vector<Entry> entries_;  ///< Sorted by key.
};

}  // namespace beatd
