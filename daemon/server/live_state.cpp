#include "server/live_state.hpp"

#include "beatd/wire/convert.hpp"
#include "input/files.hpp"

namespace beatd {
namespace {

using namespace std::chrono_literals;

/// A busy machine can hold a callback back for a good while, but not for this long.
constexpr Nanoseconds kDevicePatience = 180ms;

}  // namespace

LiveState::LiveState(Renderer& renderer, const Output& output, const Priorities& priorities,
                     Nanoseconds extra_latency)
    : renderer_(renderer),
      output_(output),
      priorities_(priorities),
      rate_(output.state().playing.rate),
      clock_(rate_, output.state().playing.latency, extra_latency),
      extra_latency_(extra_latency) {}

void LiveState::update_clock() {
  while (const auto report = renderer_.take_report()) {
    if (report->stream != latest_.stream) {
      clock_.set_stated_latency(output_.state().playing.latency);
    }
    clock_.observe(*report);
    latest_ = *report;
  }
  if (clock_.running()) {
    clock_.set_extra_latency(extra_latency_,
                             std::min(daemon_now(), clock_.map().time_of(latest_.first)));
  }
  shared_clock_.publish({clock_.map(), latest_, daemon_now() < device_deadline(),
                         clock_.device_latency(), clock_.extra_latency(),
                         clock_.latency_estimated(), clock_.rate_error_ppm(), clock_.jitter(),
                         clock_.dropouts()});
}

DaemonTime LiveState::device_deadline() const {
  if (!clock_.running() || !output_.can_halt()) {
    return DaemonTime::max();
  }
  // A device with a deep buffer may fill it in one burst, and then rest.
  const Nanoseconds buffered =
      clock_.device_latency() + nanoseconds(static_cast<double>(latest_.frames) / rate_.hertz);
  const DaemonTime runs_dry =
      clock_.map().time_of(latest_.first + latest_.frames) - clock_.extra_latency();
  return std::min(latest_.woke_at + std::max(kDevicePatience, buffered + 50ms),
                  runs_dry + kDevicePatience);
}

bool LiveState::ready() const { return music().plan && !shared_clock_.copy().map.lines.empty(); }

LiveState::Present LiveState::present() const {
  Clock clock = shared_clock_.copy();
  // A negative latency is the user's wish for events ahead of the driver's times.
  const DaemonTime rendered_until =
      clock.map.time_of(clock.first_unrendered()) - std::min(clock.extra_latency, Nanoseconds{});
  if (auto& lines = clock.map.lines; !clock.device_running) {
    const ClockLine halt{clock.first_unrendered(), std::max(rendered_until, daemon_now() + 10ms),
                         lines.back().ns_per_frame};
    std::erase_if(lines, [&](const ClockLine& line) { return line.first >= halt.first; });
    lines.push_back(halt);
  }
  return {{Latest<Music>::Reader(music_)->plan, std::move(clock.map)},
          clock.device_running,
          rendered_until,
          clock.dropouts,
          clock.extra_latency};
}

Conductor LiveState::conductor() const {
  Conductor later = *music().conductor;
  later.advance(renderer_.next_frame());
  return later;
}

v1::Status LiveState::status() const {
  const Clock clock = shared_clock_.copy();
  const Music now = music();
  v1::Status status = facts_;
  status.set_version(BEATD_VERSION);
  status.set_run_id(now.plan->run_id);
  status.set_plan_version(now.plan->version);
  const Output::State output = output_.state();
  status.set_device(as_utf8(output.playing.name));
  status.set_wanted_device(as_utf8(output.wanted));
  status.set_device_running(clock.device_running);
  status.set_sample_rate(rate_.hertz);
  status.set_block_frames(static_cast<std::int32_t>(clock.latest.frames));
  status.set_device_latency_ns(clock.device_latency.count());
  status.set_extra_latency_ns(extra_latency_.load().count());
  status.set_latency_estimated(clock.latency_estimated);
  status.set_rate_error_ppm(clock.rate_error_ppm);
  status.set_callback_jitter_ns(clock.jitter.count());
  status.set_dropouts(clock.dropouts);
  status.set_starved_blocks(renderer_.starved_blocks());
  for (const auto& [player, cause] : silences()) {
    v1::Silence& silence = *status.add_silences();
    silence.set_player(player);
    silence.set_cause(cause);
  }
  status.set_realtime_audio(priorities_.audio_is_realtime());
  status.set_realtime_events(priorities_.events_are_realtime());
  status.set_transit_ns(transit_.load().count());
  const ExactFrame heard =
      clock.device_running ? clock.map.frame_at(daemon_now()) : clock.first_unrendered();
  for (const Player& player : now.plan->players) {
    if (!player.removed) {
      auto& entry = *status.add_players();
      entry.set_name(player.name);
      entry.set_state(now.state_at(player, heard.ceil()));
      *entry.mutable_position() = wire::to_proto(position_at(player, heard));
      entry.set_gain(player.gain.at(renderer_.next_frame()));
    }
  }
  return status;
}

Output::ClockCounts LiveState::clock_counts() const {
  const Latest<Clock>::Reader clock(shared_clock_);
  return {clock->dropouts, clock->map.jumps};
}

SilenceCauses LiveState::silences() const {
  SilenceCauses causes = silences_.copy();
  causes.merge(stranded_.copy());
  return causes;
}

std::shared_ptr<const EncodedPlan> LiveState::set_plan(std::shared_ptr<const Plan> plan,
                                                       std::shared_ptr<const Conductor> conductor) {
  auto earlier = music_.latest().encoded;
  auto encoded = std::make_shared<const EncodedPlan>(*plan, earlier.get());
  music_.publish({std::move(plan), std::move(conductor), std::move(encoded)});
  return earlier;
}

std::string LiveState::Music::state_at(const Player& player, Frame frame) const {
  const PlayerModel* model = conductor->players().find(player.name);
  std::string state = model != nullptr ? model->sequence.state : "";
  for (const TransportEvent& event : player.transport_events) {
    if (event.frame > plan->made_at && event.frame <= frame && event.name == "state") {
      state = event.payload.at("state");
    }
  }
  return state;
}

}  // namespace beatd
