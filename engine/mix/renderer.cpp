#include "mix/renderer.hpp"

namespace beatd {

void Renderer::render(std::span<float> stereo, DeviceTiming timing) noexcept {
  if (occupied_.test_and_set(std::memory_order_acquire)) {
    std::ranges::fill(stereo, 0.0F);  // Its silence is one block longer.
    return;
  }
  const FrameCount frames = std::ssize(stereo) / 2;
  const Frame first{next_frame_.fetch_add(frames)};
  reports_.try_enqueue(
      {first, frames, timing.woke_at, timing.dac_lead, timing.underflow, timing.stream});
  take_offer(first);
  mix(stereo, first);
  occupied_.clear(std::memory_order_release);
}

void Renderer::stand_in() {
  if (!occupied_.test_and_set(std::memory_order_acquire)) {
    take_offer(next_frame());
    occupied_.clear(std::memory_order_release);
  }
}

void Renderer::take_offer(Frame first) {
  if (const Mix* offered = nullptr; offers_.try_dequeue(offered)) {
    const bool in_time = offered->first_changed >= first;
    if (in_time) {
      mix_ = offered;
    }
    verdicts_.try_enqueue(in_time);
  }
}

void Renderer::mix(std::span<float> stereo, Frame first) {
  if (mix_ == nullptr) {
    std::ranges::fill(stereo, 0.0F);
    return;
  }
  bool complete = true;
  for (Frame at = first; !stereo.empty(); at = at + std::ssize(untouched_)) {
    const auto slice = stereo.first(std::min(stereo.size(), 2 * untouched_.size()));
    complete = mixer_.mix(*mix_->plan, mix_->blocks, at, slice, untouched_) && complete;
    mix_->metronome.add_to(at, slice, untouched_);
    limiter_.apply(slice, untouched_, mix_->plan->rate);
    stereo = stereo.subspan(slice.size());
  }
  starved_blocks_ += complete ? 0 : 1;
}

std::optional<bool> Renderer::verdict() {
  bool taken = false;
  return verdicts_.try_dequeue(taken) ? std::optional(taken) : std::nullopt;
}

std::optional<CallbackReport> Renderer::take_report() {
  CallbackReport report;
  return reports_.try_dequeue(report) ? std::optional(report) : std::nullopt;
}

}  // namespace beatd
