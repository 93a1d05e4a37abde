#include "runtime/virtual_device.hpp"

namespace beatd {

VirtualDevice::VirtualDevice(Options options, Listener listener)
    : options_(options),
      listener_(std::move(listener)),
      timeline_{.plan = nullptr, .clock = ClockMap::ideal(options.rate)},
      engine_(renderer_, options.rate, options.declick, "render", Decoding::to_the_end,
              {.on_plan = [this](auto plan) { timeline_.plan = std::move(plan); },
               .on_warning =
                   [this](const std::string& warning) {
                     if (listener_.on_warning) {
                       listener_.on_warning(warning);
                     }
                   }}) {
  // Like a daemon that is idle when its subscribers join: what the first command makes
  // overdue is then sent late, not left out.
  timeline_.plan = std::make_shared<const Plan>(Conductor(options.rate, 0).unroll());
}

void VirtualDevice::watch(Selector selector, Lead lead) {
  if (selector.kind == EventKind::feature) {
    wanted_.insert(selector.name);
    engine_.want_features(wanted_);
  }
  const DaemonTime time = timeline_.clock.time_of(now());
  dispatchers_.emplace_back(std::move(selector), lead, time).poll(timeline_, time - Nanoseconds{1});
}

void VirtualDevice::run_to(Frame end) {
  // Well within what the engine loads for a command.
  const FrameCount longest = std::min<FrameCount>(options_.block, options_.rate.hertz / 8);
  while (now() < end) {
    const Frame first = now();
    stereo_.resize(static_cast<std::size_t>(2 * std::min(longest, end - first)));
    engine_.propose();
    renderer_.render(stereo_, {});
    renderer_.take_report();
    engine_.collect();
    if (listener_.on_audio) {
      listener_.on_audio(first, stereo_);
    }
    dispatch(timeline_.clock.time_of(first));
    dispatch(timeline_.clock.time_of(now()) - Nanoseconds{1});
  }
}

void VirtualDevice::dispatch(DaemonTime now) {
  std::vector<std::pair<std::size_t, Dispatch>> due;
  for (std::size_t watch = 0; watch < dispatchers_.size(); ++watch) {
    for (Dispatch& dispatch : dispatchers_[watch].poll(timeline_, now)) {
      due.emplace_back(watch, std::move(dispatch));
    }
  }
  std::ranges::stable_sort(due, sent_before, &std::pair<std::size_t, Dispatch>::second);
  for (const auto& [watch, dispatch] : due) {
    listener_.on_event(watch, dispatch);
  }
}

}  // namespace beatd
