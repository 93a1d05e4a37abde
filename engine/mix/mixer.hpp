#pragma once

#include <array>
#include <span>
#include <vector>

#include "mix/blocks.hpp"
#include "mix/pieces.hpp"

namespace beatd {

/// Turns a plan into samples. It holds only scratch space: the output depends on the plan and
/// the frame, never on what was mixed before or on the size of the buffer.
class Mixer {
 public:
  /// Positions are taken afresh from the plan at each multiple of this many frames.
  static constexpr FrameCount kChunk = 128;

  Mixer();

  /// [audio thread] Overwrites interleaved stereo. Returns false if some audio was not loaded.
  /// If `untouched` is given, it is set for each frame that is one file's sample, bit for bit.
  bool mix(const Plan& plan, const BlockSet& blocks, Frame first, std::span<float> stereo,
           std::span<bool> untouched = {}) noexcept;

 private:
  using Chunk = std::array<float, kChunk>;

  void compute_gains(const Piece& piece, FrameCount declick, Frame first, int frames) noexcept;
  /// Returns false if the stem is silent all through.
  bool apply_layer(const Player& player, const Stem& stem, Frame first, int frames) noexcept;
  bool read_stem(const Piece& piece, const Recording& audio, const BlockSet& blocks, Frame first,
                 int frames) noexcept;

  std::array<std::vector<float>, 2> window_;  ///< Source samples around one chunk.
  std::array<Chunk, 2> samples_{};
  Chunk gains_{};
  Chunk stem_gains_{};
  bool copied_ = false;  ///< Whether samples_ needed no resampling.
};

}  // namespace beatd
