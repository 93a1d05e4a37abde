#include "mix/metronome.hpp"

#include <algorithm>
#include <numbers>

#include "beatd/position.hpp"
#include "beatd/schedule.hpp"

namespace beatd {
namespace {

constexpr Seconds kClickLength{0.025};
constexpr double kClickLevel = 0.5;

}  // namespace

Metronome::Metronome(const Plan& plan, Frame first, Frame end) : rate_(plan.rate) {
  for (const Scheduled& beat : events_between(plan, Selector::all(EventKind::beat),
                                              first - rate_.frames(kClickLength), end)) {
    clicks_.push_back(
        {beat.frame->nearest(), position_in(*beat.voice, beat.song_time, 1).beat_in_bar == 1});
  }
}

void Metronome::add_to(Frame first, std::span<float> stereo,
                       std::span<bool> untouched) const noexcept {
  const FrameCount length = rate_.frames(kClickLength);
  const Frame end = first + std::ssize(stereo) / 2;
  for (auto click = std::ranges::upper_bound(clicks_, first - length, {}, &Click::frame);
       click != clicks_.end() && click->frame < end; ++click) {
    const double radians = 2 * std::numbers::pi * (click->downbeat ? 1760 : 1175) / rate_.hertz;
    const Frame last = std::min(end, click->frame + length);
    for (Frame frame = std::max(first, click->frame); frame < last; frame = frame + 1) {
      const auto age = static_cast<double>(frame - click->frame);
      const double decay = std::pow(1 - age / static_cast<double>(length), 4);
      const auto sample = static_cast<float>(kClickLevel * decay * std::cos(radians * age));
      const auto at = static_cast<std::size_t>(2 * (frame - first));
      stereo[at] += sample;
      stereo[at + 1] += sample;
      untouched[at / 2] = false;
    }
  }
}

}  // namespace beatd
