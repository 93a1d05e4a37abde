#include "mix/mixer.hpp"

#include <numbers>

#include "mix/sinc.hpp"

namespace beatd {
namespace {

/// Rises from 0 to 1 with no corner at either end. Rise and fall add up to 1.
float smooth_rise(double part) {
  const double x = std::clamp(part, 0.0, 1.0);
  return static_cast<float>(x * x * (3 - 2 * x));
}

float fade_level(const Fade& fade, PlayerTime time, bool rising) {
  const double done = std::clamp(to_seconds(time - fade.start) / to_seconds(fade.length), 0.0, 1.0);
  const double part = rising ? done : 1 - done;
  return fade.equal_power ? static_cast<float>(std::sin(part * std::numbers::pi / 2))
                          : smooth_rise(part);
}

float frames_rise(FrameCount into, FrameCount length) {
  return smooth_rise(static_cast<double>(into + 1) / static_cast<double>(length + 1));
}

}  // namespace

Mixer::Mixer() {
  for (auto& channel : window_) {
    channel.resize((kChunk + 1) * SincKernel::kMaxStep + FrameCount{2} * SincKernel::kMaxReach);
  }
}

bool Mixer::mix(const Plan& plan, const BlockSet& blocks, Frame first, std::span<float> stereo,
                std::span<bool> untouched) noexcept {
  std::ranges::fill(stereo, 0.0F);
  std::ranges::fill(untouched, false);
  bool complete = true;
  const auto add_piece = [&](const Piece& piece) {
    for (Frame at = piece.first; at < piece.end && !piece.voice.segment->stems.empty();) {
      const auto frames = static_cast<int>(std::min(piece.end - at, kChunk - at.index % kChunk));
      const auto count = static_cast<std::size_t>(frames);
      compute_gains(piece, plan.declick, at, frames);
      float* out = stereo.data() + 2 * (at - first);
      for (const Stem& stem : piece.voice.segment->stems) {
        if (!apply_layer(piece.player, stem, at, frames)) {
          continue;
        }
        complete = read_stem(piece, *stem.audio, blocks, at, frames) && complete;
        for (std::size_t i = 0; i < count && !untouched.empty(); ++i) {
          bool& flag = untouched[static_cast<std::size_t>(at - first) + i];
          const bool alone =
              copied_ && stem_gains_[i] == 1 && out[2 * i] == 0 && out[2 * i + 1] == 0;
          flag = stem_gains_[i] == 0 ? flag : alone;
        }
        for (std::size_t i = 0; i < count; ++i) {
          out[2 * i] += samples_[0][i] * stem_gains_[i];
          out[2 * i + 1] += samples_[1][i] * stem_gains_[i];
        }
      }
      at = at + frames;
    }
  };
  for (const Player& player : plan.players) {
    for_each_piece(plan, player, first, first + std::ssize(stereo) / 2, add_piece);
  }
  return complete;
}

bool Mixer::apply_layer(const Player& player, const Stem& stem, Frame first, int frames) noexcept {
  const auto layer = player.layers.find(stem.name);
  const bool steady = layer == player.layers.end() || layer->second.steady(first, first + frames);
  const float level = layer == player.layers.end() ? 1 : layer->second.at(first);
  for (int i = 0; i < frames; ++i) {
    const auto at = static_cast<std::size_t>(i);
    stem_gains_[at] = gains_[at] * (steady ? level : layer->second.at(first + i));
  }
  return !steady || level != 0;
}

void Mixer::compute_gains(const Piece& piece, FrameCount declick, Frame first,
                          int frames) noexcept {
  const auto scale = [&](auto gain_at) {
    for (int i = 0; i < frames; ++i) {
      gains_[static_cast<std::size_t>(i)] *= gain_at(first + i);
    }
  };
  const Envelope& gain = piece.player.gain;
  const bool steady = gain.steady(first, first + frames);
  std::fill_n(gains_.begin(), frames, steady ? gain.at(first) : 1.0F);
  if (!steady) {
    scale([&](Frame frame) { return gain.at(frame); });
  }

  const Motion& motion = piece.motion;
  const SampleRate rate = piece.player.transport.rate();
  const Sound& sound = piece.voice.sound;
  if (sound.fade_in.length > SongTime::zero() &&
      motion.time_at(first, rate) < sound.fade_in.start + sound.fade_in.length) {
    scale(
        [&](Frame frame) { return fade_level(sound.fade_in, motion.time_at(frame, rate), true); });
  }
  if (sound.fade_out.length > SongTime::zero()) {
    scale([&](Frame frame) {
      return fade_level(sound.fade_out, motion.time_at(frame, rate), false);
    });
  }
  const bool from_the_top = piece.voice.opening != Voice::Opening::loop &&
                            piece.voice.from <= SongTime::zero() &&
                            piece.voice.start >= motion.resumed_from;
  if (first - motion.resumed_at < declick && !from_the_top) {
    scale([&](Frame frame) { return frames_rise(frame - motion.resumed_at, declick); });
  }
  if (piece.is_tail) {
    scale([&](Frame frame) { return 1 - frames_rise(frame - motion.first, declick); });
  }
}

bool Mixer::read_stem(const Piece& piece, const Recording& audio, const BlockSet& blocks,
                      Frame first, int frames) noexcept {
  bool complete = true;
  const SampleRate rate = audio.rate();
  const auto gather = [&](FrameCount from, FrameCount count, float* left, float* right) {
    for_each_run(piece.voice.sound, rate, from, count,
                 [&](FrameCount source, FrameCount offset, FrameCount run) {
                   complete &= blocks.copy(audio, source, run, {left + offset, right + offset});
                 });
  };

  const Frame chunk = first - first.index % kChunk;
  const Frame anchor = std::max(chunk, piece.motion.first);
  const double position = piece.source_frame(anchor, rate);
  const double step = piece.step(anchor, rate);
  copied_ = step == 1 && piece.motion.acceleration == 0 &&
            std::abs(position - std::round(position)) < ExactFrame::kSlack;
  if (copied_) {
    gather(std::llround(position) + (first - anchor), frames, samples_[0].data(),
           samples_[1].data());
    return complete;
  }

  const double last_step = piece.step(std::min(chunk + kChunk, piece.motion_end), rate);
  const SincKernel* kernel = SincKernel::for_step(std::max(step, last_step));
  if (kernel == nullptr) {
    samples_ = {};
    return false;
  }
  const double change = piece.step(anchor + 1, rate) - step;
  const double whole = std::floor(position);
  SincCursor cursor = SincCursor{.position = std::llround((position - whole) * SincCursor::kOne),
                                 .step = std::llround((step + change / 2) * SincCursor::kOne),
                                 .change = std::llround(change * SincCursor::kOne)}
                          .after(first - anchor);
  const FrameCount from = std::llround(whole) + (cursor.position >> 32) - kernel->reach() + 1;
  cursor.position &= 0xFFFFFFFF;
  const FrameCount count =
      (cursor.after(frames - 1).position >> 32) + FrameCount{2} * kernel->reach();
  gather(from, count, window_[0].data(), window_[1].data());
  kernel->read({window_[0].data(), window_[1].data()}, cursor, frames,
               {samples_[0].data(), samples_[1].data()});
  return complete;
}

}  // namespace beatd
