#pragma once

#include <algorithm>

#include "beatd/plan.hpp"
#include "beatd/search.hpp"

/// How a plan turns into reads of source audio. The mixer and the loader both go by this, so
/// what one needs is what the other has fetched. Nothing here allocates.
namespace beatd {

/// Output frames through which one voice sounds under one motion.
struct Piece {
  const Player& player;
  const Voice& voice;
  const Motion& motion;
  Frame motion_end;  ///< Where the motion gives way to the next.
  Frame first;
  Frame end;
  bool is_tail = false;

  /// The place in a recording, in its frames.
  [[nodiscard]] double source_frame(Frame frame, SampleRate source) const {
    const SongTime time = voice.song_time(motion.time_at(frame, player.transport.rate()));
    return static_cast<double>(time.count()) / source.ticks_per_frame();
  }
  /// Source frames for each output frame.
  [[nodiscard]] double step(Frame frame, SampleRate source) const {
    return motion.speed_at(frame) * source.hertz / player.transport.rate().hertz;
  }
};

/// Calls `visit(piece)` for all that a player sounds in [first, end), in an order that never
/// varies.
template <class Visit>
void for_each_piece(const Plan& plan, const Player& player, Frame first, Frame end, Visit visit) {
  const auto& motions = player.transport.motions();
  for (auto motion = piece_at(motions, first, &Motion::first);
       motion != motions.end() && motion->first < end; ++motion) {
    const Frame motion_end = motion + 1 == motions.end() ? Frame{INT64_MAX} : motion[1].first;
    const Frame from = std::max(first, motion->first);
    const Frame to = std::min(end, motion_end);
    if (motion->paused) {
      continue;
    }
    const PlayerTime earliest = motion->time_at(from - 1, plan.rate);
    const PlayerTime latest = motion->time_at(to, plan.rate);
    const auto frame_of = [&](PlayerTime time) {
      if (time <= std::max(earliest, motion->time)) {
        return from;
      }
      return time >= latest ? to : std::clamp(motion->frame_of(time, plan.rate).ceil(), from, to);
    };
    const auto visit_voice = [&](const Voice& voice) {
      const Piece piece{
          player, voice, *motion, motion_end, frame_of(voice.start), frame_of(voice.end)};
      if (piece.first < piece.end) {
        visit(piece);
      }
    };
    for (auto voice = std::ranges::upper_bound(player.voices, earliest, {}, &Voice::end);
         voice != player.voices.end() && voice->start < latest; ++voice) {
      visit_voice(*voice);
    }
    std::ranges::for_each(player.overlays, visit_voice);
  }
  for (const Tail& tail : player.tails) {
    const Frame tail_end = tail.motion.first + plan.declick;
    if (tail.motion.first < end && tail_end > first) {
      visit(Piece{player, tail.voice, tail.motion, tail_end, std::max(first, tail.motion.first),
                  std::min(end, tail_end), true});
    }
  }
}

/// Splits `count` source frames from `first` where they run over a voice's loop seams, and calls
/// `visit(frame in the recording, offset, count)` for each run.
template <class Visit>
void for_each_run(const Sound& sound, SampleRate rate, FrameCount first, FrameCount count,
                  Visit visit) {
  const auto wrap = [&](const Region& loop, FrameCount frame) {
    const FrameCount start = rate.frames(loop.start);
    const FrameCount length = rate.frames(loop.end) - start;
    const FrameCount into = ((frame - start) % length + length) % length;
    return std::pair{start + into, length - into};
  };
  const FrameCount start = sound.loop_before ? rate.frames(sound.loop_before->start) : INT64_MIN;
  const FrameCount end = sound.loop_after ? rate.frames(sound.loop_after->end) : INT64_MAX / 2;
  for (FrameCount done = 0; done < count;) {
    const FrameCount frame = first + done;
    const auto [source, room] = frame < start  ? wrap(*sound.loop_before, frame)
                                : frame >= end ? wrap(*sound.loop_after, frame)
                                               : std::pair{frame, end - frame};
    const FrameCount run = std::min(room, count - done);
    visit(source, done, run);
    done += run;
  }
}

}  // namespace beatd
