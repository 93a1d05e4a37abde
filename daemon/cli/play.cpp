#include <spdlog/spdlog.h>

#include "beatd/wire/convert.hpp"
#include "beatd/wire/display.hpp"
#include "cli/subcommands.hpp"
#include "server/daemon.hpp"

namespace beatd::cli {
namespace {

using namespace std::chrono_literals;

/// Whether all the music has played out by itself, and none is planned.
bool has_ended(const Timeline& timeline) {
  // A little after, so that the last events have been sent.
  const Frame heard = timeline.clock.frame_at(daemon_now() - 20ms).floor();
  return std::ranges::all_of(timeline.plan->players, [&](const Player& player) {
    const auto over = [&](const Voice& voice) {
      return voice.end <= player.transport.time_at(heard);
    };
    return std::ranges::all_of(player.voices, over) && std::ranges::all_of(player.overlays, over);
  });
}

void show_beat(const Timeline& timeline) {
  const v1::Position position = wire::to_proto(
      position_at(timeline.plan->players.front(), timeline.clock.frame_at(daemon_now())));
  // Wrapping is off while the line is written, so that a long one is still redrawn in place.
  fmt::print("\x1b[?7l{}{}\x1b[K\x1b[?7h\r", wire::beat_lamps(position), wire::describe(position));
  static_cast<void>(std::fflush(stdout));
}

void reload_show(Daemon& daemon) {
  v1::Command reload;
  reload.mutable_reload();
  try {
    daemon.command(reload);
    spdlog::info("the show has been reloaded");
  } catch (const Error& error) {
    spdlog::error(error.what());
  }
}

/// PortAudio can hang for minutes closing a device that has gone. This ends the process anyway.
std::jthread start_exit_watchdog() {
  return std::jthread([](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, 1500ms, [] { return false; });
    if (!stop.stop_requested()) {
      std::_Exit(EXIT_SUCCESS);
    }
  });
}

}  // namespace

void run_daemon(const DaemonConfig& config, const PlayOptions& options, Lifeline* parent) {
  platform::catch_stop_signals();
  platform::take_reload_signal();
  const bool on_terminal = platform::is_terminal(stderr);
  std::jthread watchdog;
  Daemon daemon(config);
  if (options.click) {
    v1::Command click;
    click.set_click(true);
    daemon.command(click);
  }
  if (options.load) {
    // The first position that anyone asks for is then the song's, not that of an empty player.
    const DaemonTime heard = wire::daemon_time(daemon.command(*options.load).heard_at_ns());
    std::this_thread::sleep_until(steady_time(std::min(heard, daemon_now() + 500ms)));
  }
  daemon.open_to_requests();
  const v1::Status status = daemon.state().status();
  spdlog::info("device {} at {} Hz, events on {}, control on {}", status.device(),
               status.sample_rate(), daemon.events_endpoint(), daemon.control_endpoint());

  if (parent != nullptr) {
    parent->tell_ready(daemon.control_endpoint());
  }
  const bool shows_beat = options.load && parent == nullptr && platform::is_terminal(stdout);
  while (!platform::stop_requested() && !daemon.quit_requested() &&
         (parent == nullptr || !parent->is_cut())) {
    const Timeline timeline = daemon.state().timeline();
    if (options.exit_at_end && has_ended(timeline)) {
      break;
    }
    if (platform::take_reload_signal()) {
      // The same signal comes when the terminal closes, and then the music should end.
      if (on_terminal && !platform::is_terminal(stderr)) {
        break;
      }
      reload_show(daemon);
    }
    if (shows_beat) {
      show_beat(timeline);
    }
    std::this_thread::sleep_for(shows_beat ? 16ms : 50ms);
  }
  if (shows_beat) {
    fmt::print("\n");
  }
  watchdog = start_exit_watchdog();
  daemon.fade_out();
}

void list_devices() {
  for (const DeviceInfo& device : list_portaudio_devices()) {
    fmt::print("{:<40} {}, {} Hz, {} channels{}\n", device.name, device.host_api, device.rate.hertz,
               device.channels, device.is_default ? " (default)" : "");
  }
  fmt::print("{:<40} keeps time without sound\n", "null");
}

}  // namespace beatd::cli
