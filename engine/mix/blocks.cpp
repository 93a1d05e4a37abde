#include "mix/blocks.hpp"

#include "mix/mixer.hpp"
#include "mix/pieces.hpp"
#include "mix/sinc.hpp"

namespace beatd {

bool BlockSet::load(const Plan& plan, Frame first, Frame end, Earlier earlier) {
  bool complete = true;
  for_each_piece(plan, first, end, [&](const Piece& piece) {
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
                       complete = load_block(stem.audio, block, earlier) && complete;
                     }
                   });
    }
  });
  return complete;
}

bool BlockSet::load_block(const std::shared_ptr<const Recording>& audio, FrameCount block,
                          Earlier earlier) {
  const Key key = key_of(*audio, block);
  if (find(key) != nullptr) {
    return true;
  }
  Entry entry{key, nullptr, audio};
  for (const BlockSet* set : earlier) {
    if (const Entry* known = set->find(key)) {
      entry.block = known->block;
    }
  }
  if (!entry.block) {
    const auto fresh = std::make_shared<Block>();
    if (!audio->read(block * kBlockFrames, (*fresh)[0], (*fresh)[1])) {
      return false;
    }
    entry.block = fresh;
  }
  entries_.insert(std::ranges::lower_bound(entries_, key, {}, &Entry::key), std::move(entry));
  return true;
}

const BlockSet::Entry* BlockSet::find(Key key) const noexcept {
  const auto entry = std::ranges::lower_bound(entries_, key, {}, &Entry::key);
  return entry != entries_.end() && entry->key == key ? &*entry : nullptr;
}

bool BlockSet::copy(const Recording& audio, FrameCount first, FrameCount count,
                    std::array<float*, 2> out) const noexcept {
  bool complete = true;
  for (FrameCount done = 0; done < count;) {
    const FrameCount frame = first + done;
    const FrameCount into = frame % kBlockFrames;
    const FrameCount run = std::min(count - done, frame < 0 ? -frame : kBlockFrames - into);
    const Entry* entry = frame < 0 ? nullptr : find(key_of(audio, frame / kBlockFrames));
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
