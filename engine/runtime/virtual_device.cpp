#include "runtime/virtual_device.hpp"

namespace beatd {

VirtualDevice::VirtualDevice(Options options, Listener listener)
    : options_(options),
      listener_(std::move(listener)),
      timeline_{.plan = nullptr, .clock = ClockMap::ideal(options.rate)},
      engine_(renderer_, {options.rate, options.declick, "render"},
              {[this](auto plan) { timeline_.plan = std::move(plan); }, listener_.on_warning,
               listener_.on_silences}) {
  // Like a daemon that is idle when its subscribers join: what the first command makes
  // overdue is then sent late, not left out.
  take_commands();
}

void VirtualDevice::subscribe(const std::string& prefix) {
  const DaemonTime time = timeline_.clock.time_of(now());
  for (const Selector& plain : musical_selectors()) {
    if (prefix.starts_with(plain.topic_start())) {
      feeds_.always_send(plain.kind, timeline_, time);
    }
  }
  feeds_.subscribe(prefix, timeline_, time);
  engine_.want_features(feeds_.wanted_features());
}

void VirtualDevice::take_commands() {
  engine_.propose();
  renderer_.stand_in();
  engine_.collect();
}

void VirtualDevice::run_to(Frame end) {
  // Well within what the engine loads for a command.
  const FrameCount longest = std::min<FrameCount>(options_.block, options_.rate.hertz / 8);
  // Plans are made on the same frames at any block size, so events get the same ids.
  const FrameCount period = options_.rate.frames(kReplanEvery);
  while (now() < end) {
    const Frame first = now();
    stereo_.resize(static_cast<std::size_t>(
        2 * std::min({longest, end - first, period - first.index % period})));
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
  for (Feeds::Message& message : feeds_.poll(timeline_, now)) {
    message.event.set_sent_at_ns(wire::to_ns(message.source.due));
    listener_.on_event(message);
  }
}

}  // namespace beatd
