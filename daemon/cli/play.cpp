#include <spdlog/async.h>
#include <spdlog/spdlog.h>

#include <csignal>

#include "beatd/wire/convert.hpp"
#include "beatd/wire/display.hpp"
#include "cli/reopening.hpp"
#include "cli/subcommands.hpp"
#include "server/resume_file.hpp"
#include "server/saved_show.hpp"

namespace beatd::cli {
namespace {

using namespace std::chrono_literals;

/// ZeroMQ connects again within 200 ms, and subscribers should not miss the first beats.
constexpr auto kSubscribersReturn = 300ms;
/// While nobody reads the log. Beyond this the oldest are dropped.
constexpr std::size_t kLogLinesKept = 1024;
constexpr auto kLongestExit = 1200ms;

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

/// Ends the process soon after it is told to stop, whatever else goes on: PortAudio can hang for
/// minutes closing a device that has gone, and a long song may be half analysed.
std::jthread start_exit_watchdog(const std::atomic<bool>& leaving) {
  return std::jthread([&leaving](const std::stop_token& stop) {
    const auto rest = [&](Nanoseconds time) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
      return !stop.stop_requested();
    };
    while (!leaving && !platform::stop_requested() && rest(250ms)) {
    }
    if (rest(kLongestExit)) {
      std::_Exit(EXIT_SUCCESS);
    }
  });
}

std::unique_ptr<ResumeFile> open_resume_file(const DaemonConfig& config, const PlayOptions& options,
                                             const Launch& launch) try {
  return config.resume ? std::make_unique<ResumeFile>(config, options.load) : nullptr;
} catch (const Error& error) {
  if (!launch.handover) {
    throw;
  }
  spdlog::warn("the place is no longer being saved: {}", error.what());
  return nullptr;
}

/// The main thread of a daemon, from its first music to its last.
class MainLoop {
 public:
  MainLoop(const DaemonConfig& config, const PlayOptions& options, const Launch& launch)
      : options_(options),
        launch_(launch),
        resume_file_(open_resume_file(config, options, launch)),
        daemon_(config),
        saver_(daemon_, options.click) {}

  void start();
  /// Returns when it is time to stop.
  void run();
  void finish();

 private:
  void reload_show();
  void reopen_device();
  void save(std::uint64_t plan_version);

  const PlayOptions& options_;
  const Launch& launch_;
  std::unique_ptr<ResumeFile> resume_file_;
  Daemon daemon_;
  ShowSaver saver_;
};

void MainLoop::start() {
  if (options_.click) {
    v1::Command click;
    click.set_click(true);
    daemon_.command(click);
  }
  DaemonTime heard = daemon_now();
  if (launch_.handover || (resume_file_ && resume_file_->found())) {
    std::this_thread::sleep_for(kSubscribersReturn);
    if (launch_.handover && !launch_.handover->device_absent()) {
      daemon_.announce_device_back();
    }
    heard = saver_.restore(launch_.handover ? launch_.handover->show() : *resume_file_->found());
  }
  if (options_.load && !launch_.handover && !has_music(daemon_.state().conductor(), "main")) {
    heard = wire::daemon_time(daemon_.command(*options_.load).heard_at_ns());
  }
  // The first position that anyone asks for is then the song's, not that of an empty player.
  std::this_thread::sleep_until(steady_time(std::min(heard, daemon_now() + 500ms)));
  daemon_.open_to_requests();
  const v1::Status status = daemon_.state().status();
  spdlog::info("device {} at {} Hz, events on {}, control on {}", status.device(),
               status.sample_rate(), daemon_.events_endpoint(), daemon_.control_endpoint());
  if (const std::string keyed = daemon_.endpoint_for_keys(); !keyed.empty()) {
    spdlog::info("allowed keys connect to {}", keyed);
  }
  if (launch_.parent != nullptr) {
    launch_.parent->tell_ready(daemon_.control_endpoint());
  }
}

void MainLoop::run() {
  const bool on_terminal = platform::is_terminal(stderr);
  const bool shows_beat =
      options_.load && launch_.parent == nullptr && platform::is_terminal(stdout);
  DeviceWatch watch(daemon_.config().device);
  while (!platform::stop_requested() && !daemon_.quit_requested() &&
         (launch_.parent == nullptr || !launch_.parent->is_cut())) {
    const Timeline timeline = daemon_.state().timeline();
    const bool played_out = options_.exit_at_end && !saver_.is_retrying() && has_ended(timeline);
    const bool hung_up = platform::take_reload_signal();
    // The same signal comes when the terminal closes, and then the music should end.
    if (played_out || (hung_up && on_terminal && !platform::is_terminal(stderr))) {
      break;
    }
    if (hung_up) {
      reload_show();
    }
    saver_.retry();
    if (resume_file_ && resume_file_->is_due(timeline.plan->version)) {
      save(timeline.plan->version);
    }
    if (watch.can_reopen(daemon_.state().device_running())) {
      reopen_device();
    }
    if (shows_beat) {
      show_beat(timeline);
    }
    std::this_thread::sleep_for(shows_beat ? 16ms : 100ms);
  }
  if (shows_beat) {
    fmt::print("\n");
  }
}

void MainLoop::finish() {
  if (resume_file_) {
    save(0);
  }
  daemon_.fade_out();
}

void MainLoop::save(std::uint64_t plan_version) {
  resume_file_->write([this] { return saver_.save(); }, plan_version);
}

void MainLoop::reload_show() {
  v1::Command reload;
  reload.mutable_reload();
  // The answer may be long in coming, and this thread has the device to watch.
  daemon_.post(reload, [](const v1::Reply& reply) {
    reply.has_error() ? spdlog::error(reply.error()) : spdlog::info("the show has been reloaded");
  });
}

void MainLoop::reopen_device() {
  v1::Handover handover;
  spdlog::info("the audio device is back; reopening it");
  daemon_.cancel_what_is_held();
  std::this_thread::sleep_for(50ms);  // For both of those to leave.
  *handover.mutable_show() = saver_.save();
  DaemonConfig config = daemon_.config();
  config.resume_file = resume_file_ ? resume_file_->path() : "";
  config.hand_over(handover);
  try {
    restart_with(handover, launch_.arguments);
  } catch (const Error& error) {
    spdlog::error(error.what());
  }
}

}  // namespace

void run_daemon(const DaemonConfig& config, const PlayOptions& options, const Launch& launch) {
  // A thread of its own writes the log, so that no other waits for a slow reader of it.
  spdlog::init_thread_pool(kLogLinesKept, 1);
  const auto& sinks = spdlog::default_logger()->sinks();
  spdlog::set_default_logger(
      std::make_shared<spdlog::async_logger>("", sinks.begin(), sinks.end(), spdlog::thread_pool(),
                                             spdlog::async_overflow_policy::overrun_oldest));

  platform::catch_stop_signals();
  platform::take_reload_signal();
  std::atomic<bool> leaving{false};
  const std::jthread watchdog = start_exit_watchdog(leaving);
  std::optional<MainLoop> main_loop;
  try {
    main_loop.emplace(config, options, launch);
  } catch (const Error& error) {
    if (!launch.handover || config.device.absent) {
      throw;
    }
    spdlog::warn(error.what());
    std::this_thread::sleep_for(50ms);  // For that to leave.
    v1::Handover again = *launch.handover;
    again.set_device_absent(true);
    restart_with(again, launch.arguments);
  }
  main_loop->start();
  main_loop->run();
  leaving = true;
  main_loop->finish();
  // PortAudio asserts if the sound server goes while it closes, as when a machine shuts down.
  static_cast<void>(std::signal(SIGABRT, [](int /*signal*/) { std::_Exit(EXIT_SUCCESS); }));
}

void list_devices() {
  for (const DeviceInfo& device : list_portaudio_devices()) {
    fmt::print("{:<40} {}, {} Hz, {} channels{}\n", device.name, device.host_api, device.rate.hertz,
               device.channels, device.is_default ? " (default)" : "");
  }
  fmt::print("{:<40} keeps time without sound\n", "null");
}

}  // namespace beatd::cli
