#include "mix/blocks.hpp"

#include <set>

#include "mix/mixer.hpp"
#include "mix/pieces.hpp"
#include "mix/sinc.hpp"

namespace beatd {

std::vector<BlockId> blocks_needed(const Plan& plan, const Player& player, Frame first, Frame end) {
  std::vector<BlockId> needed;
  std::set<std::pair<const Recording*, FrameCount>> listed;
  for_each_piece(plan, player, first, end, [&](const Piece& piece) {
    for (const Stem& stem : piece.voice.segment->stems) {
      const SampleRate rate = stem.audio->rate();
      // The mixer picks a kernel for a whole chunk, which may reach past this piece.
      const auto [lowest, highest] =
          std::minmax({piece.step(std::max(piece.first - Mixer::kChunk, piece.motion.first), rate),
                       piece.step(std::min(piece.end + Mixer::kChunk, piece.motion_end), rate)});
      SincKernel::prepare(lowest, highest);

      const FrameCount margin = SincKernel::for_step(highest)->reach() + 2;
      const FrameCount from = std::llround(piece.source_frame(piece.first, rate)) - margin;
      const FrameCount to = std::llround(piece.source_frame(piece.end, rate)) + margin;
      for_each_run(piece.voice.sound, rate, from, to - from,
                   [&](FrameCount source, FrameCount /*offset*/, FrameCount count) {
                     for (auto block = std::max<FrameCount>(source, 0) / kBlockFrames;
                          block * kBlockFrames < source + count; ++block) {
                       if (listed.emplace(stem.audio.get(), block).second) {
                         needed.push_back({stem.audio, block, rate.hertz});
                       }
                     }
                   });
    }
  });
  return needed;
}

std::shared_ptr<const Block> read_block(const BlockId& id) {
  const auto block = std::make_shared<Block>();
  const bool is_read = id.audio->read(id.index * kBlockFrames, (*block)[0], (*block)[1]);
  return is_read && id.audio->rate().hertz == id.hertz ? block : nullptr;
}

bool BlockSet::copy(const Recording& audio, FrameCount first, FrameCount count,
                    std::array<float*, 2> out) const noexcept {
  bool complete = true;
  for (FrameCount done = 0; done < count;) {
    const FrameCount frame = first + done;
    const FrameCount into = frame % kBlockFrames;
    const FrameCount run = std::min(count - done, frame < 0 ? -frame : kBlockFrames - into);
    const auto found = frame < 0 ? entries_.end() : entries_.find({&audio, frame / kBlockFrames});
    const Entry* entry = found != entries_.end() && found->second.id.hertz == audio.rate().hertz
                             ? &found->second
                             : nullptr;
    complete = complete && (entry != nullptr || frame < 0);
    for (std::size_t channel = 0; channel < 2; ++channel) {
      if (entry != nullptr) {
        std::copy_n((*entry->block)[channel].data() + into, run, out[channel] + done);
      } else {
        std::fill_n(out[channel] + done, run, 0.0F);
      }
    }
    done += run;
  }
  return complete;
}

}  // namespace beatd
