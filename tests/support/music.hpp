#pragma once

#include <functional>
#include <vector>

#include "conductor/show.hpp"
#include "mix/blocks.hpp"

namespace beatd::test {

/// Audio that is computed instead of read. The right channel is the left, negated.
class Synthetic final : public Recording {
 public:
  Synthetic(SampleRate rate, FrameCount frames, std::function<float(FrameCount)> sample)
      : decoded(frames), rate_(rate), frames_(frames), sample_(std::move(sample)) {}

  [[nodiscard]] SampleRate rate() const override { return rate_; }
  [[nodiscard]] SongTime length() const override { return rate_.duration(frames_); }
  [[nodiscard]] std::string take_fault() const override { return {}; }
  [[nodiscard]] bool read(FrameCount first, std::span<float> left,
                          std::span<float> right) const override {
    if (decoded < frames_ && first + std::ssize(left) > decoded) {
      return false;
    }
    for (std::size_t i = 0; i < left.size(); ++i) {
      const FrameCount frame = first + static_cast<FrameCount>(i);
      left[i] = frame < frames_ ? sample_(frame) : 0;
      right[i] = -left[i];
    }
    return true;
  }

  FrameCount decoded;

 private:
  SampleRate rate_;
  FrameCount frames_;
  std::function<float(FrameCount)> sample_;
};

inline Score score_at(double bpm, std::vector<Cue> cues = {}, const Meter& meter = Meter{}) {
  return {TempoMap{bpm}, MeterMap{meter}, CueList::numbered(std::move(cues))};
}

inline Cue cue(std::string name, double seconds, double duration = 0) {
  return {std::move(name), song_time(seconds), song_time(duration)};
}

inline std::shared_ptr<const Segment> silent(Score score) {
  return std::make_shared<const Segment>(
      Segment{"clock", std::make_shared<const Score>(std::move(score))});
}

inline std::shared_ptr<const Segment> song(Score score, const std::shared_ptr<Synthetic>& audio) {
  return std::make_shared<const Segment>(Segment{
      "song", std::make_shared<const Score>(std::move(score)), audio->length(), {{"", audio}}});
}

inline std::shared_ptr<const Segment> song(Score score, FrameCount frames,
                                           std::function<float(FrameCount)> sample,
                                           SampleRate rate = {}) {
  return song(std::move(score), std::make_shared<Synthetic>(rate, frames, std::move(sample)));
}

/// A show of one segment, as a load of a song makes it.
inline std::shared_ptr<const Show> show_of(const std::shared_ptr<const Segment>& segment,
                                           bool loop = false) {
  auto looped = std::make_shared<Segment>(*segment);
  if (loop) {
    looped->loop = loop_between(*segment, {}, {});
  }
  auto show = std::make_shared<Show>();
  show->add(std::shared_ptr<const Segment>(looped));
  return show;
}

/// The audio that a plan needs in [first, end).
inline BlockSet blocks_for(const Plan& plan, Frame first, Frame end) {
  BlockSet blocks;
  for (const BlockId& id : blocks_needed(plan, plan.players.front(), first, end)) {
    blocks.add(id, read_block(id));
  }
  return blocks;
}

/// One sample at full scale every `period` frames.
inline auto clicks_every(FrameCount period) {
  return [period](FrameCount frame) { return frame % period == 0 ? 1.0F : 0.0F; };
}

/// Each sample tells its own frame, exactly.
inline float frame_number(FrameCount frame) { return static_cast<float>(frame) / 0x1p24F; }

}  // namespace beatd::test
