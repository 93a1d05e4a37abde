#include <spdlog/async.h>
#include <spdlog/spdlog.h>

#include <csignal>

#include "beatd/wire/convert.hpp"
#include "beatd/wire/display.hpp"
#include "cli/handover.hpp"
#include "cli/subcommands.hpp"
#include "devices/portaudio.hpp"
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

/// Ends the process soon after it should, whatever else goes on: PortAudio can hang for minutes
/// closing a device that has gone, a disk may have stalled, and the log's reader may not be
/// reading.
class ExitWatchdog {
 public:
  ExitWatchdog() {
    std::thread([status = status_] {
      while (*status == kRunning && !platform::stop_requested()) {
        std::this_thread::sleep_for(250ms);
      }
      std::this_thread::sleep_for(kLongestExit);
      std::_Exit(std::max(status->load(), EXIT_SUCCESS));
    }).detach();
  }

  void expect_exit(int status) { *status_ = status; }

 private:
  static constexpr int kRunning = -1;

  std::shared_ptr<std::atomic<int>> status_ = std::make_shared<std::atomic<int>>(kRunning);
};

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

DaemonConfig as_resumed(DaemonConfig config, const ResumeFile* file) {
  if (file != nullptr && file->found() && !config.was_handed_over) {
    // After a power cut, a sound card can come up later than the daemon.
    config.waits_for_device = true;
    if (file->found()->has_device()) {
      config.device.name = file->found()->device();
      config.device.exact = true;
    }
  }
  return config;
}

/// The main thread of a daemon, from its first music to its last.
class MainLoop {
 public:
  MainLoop(const DaemonConfig& config, const PlayOptions& options, const Launch& launch)
      : options_(options),
        launch_(launch),
        resume_file_(open_resume_file(config, options, launch)),
        daemon_(as_resumed(config, resume_file_.get())),
        saver_(daemon_, {options.click, launch.handover ? launch.handover->show().device_option()
                                                        : config.device.name}) {}

  void start();
  /// Returns when it is time to stop.
  void run();
  void finish();

 private:
  [[nodiscard]] v1::SavedShow show_to_resume() const;
  void reload_show();
  void reopen_device();
  void save(std::uint64_t plan_version);

  const PlayOptions& options_;
  const Launch& launch_;
  std::unique_ptr<ResumeFile> resume_file_;
  Daemon daemon_;
  ShowSaver saver_;
  DaemonTime next_restart_;
};

v1::SavedShow MainLoop::show_to_resume() const {
  v1::SavedShow show = resume_file_->found().value();
  for (v1::SavedPlayer& player : *show.mutable_players()) {
    // Music that had ended stays silent, unless the daemon is there only to play it.
    const bool is_wanted = launch_.parent != nullptr || options_.exit_at_end || options_.paused;
    if (player.name() == "main" && player.played_out() && is_wanted) {
      player.set_play_state(v1::Position::PLAYING);
    }
    if (player.name() == "main" && launch_.parent != nullptr &&
        player.play_state() == v1::Position::PLAYING) {
      player.set_play_state(v1::Position::PAUSED);
    }
  }
  if (options_.paused) {
    hold_back(show);
  }
  return show;
}

void MainLoop::start() {
  if (options_.click) {
    v1::Command click;
    click.set_click(true);
    daemon_.command(click);
  }
  DaemonTime heard = daemon_now();
  if (launch_.handover || (resume_file_ && resume_file_->found())) {
    std::this_thread::sleep_for(kSubscribersReturn);
    if (launch_.handover) {
      daemon_.announce_device_back();
    }
    heard = saver_.restore(launch_.handover ? launch_.handover->show() : show_to_resume());
  }
  if (options_.load && !launch_.handover && !has_music(daemon_.state().conductor(), "main") &&
      !saver_.is_retrying("main")) {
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
  const bool on_terminal = platform::is_terminal(platform::standard_error());
  const bool shows_beat =
      options_.load && launch_.parent == nullptr && platform::is_terminal(stdout);
  while (!platform::stop_requested() && !daemon_.quit_requested() &&
         (launch_.parent == nullptr || !launch_.parent->is_cut())) {
    const Timeline timeline = daemon_.state().timeline();
    const bool played_out = options_.exit_at_end && !saver_.is_retrying() && has_ended(timeline);
    const bool hung_up = platform::take_reload_signal();
    // The same signal comes when the terminal closes, and then the music should end.
    if (played_out ||
        (hung_up && on_terminal && !platform::is_terminal(platform::standard_error()))) {
      break;
    }
    if (hung_up) {
      reload_show();
    }
    saver_.retry();
    if (resume_file_ && resume_file_->is_due(timeline.plan->version)) {
      save(timeline.plan->version);
    }
    if (daemon_.state().output().needs_fresh_process && daemon_now() > next_restart_) {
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
  spdlog::info("starting again, to open the audio device");
  next_restart_ = daemon_now() + 5s;  // Should this fail.
  daemon_.cancel_what_is_held();
  std::this_thread::sleep_for(50ms);  // For both of those to leave.
  *handover.mutable_show() = saver_.save();
  DaemonConfig config = daemon_.config();
  config.resume_file = resume_file_ ? resume_file_->path() : "";
  config.device.name = daemon_.state().output().wanted;
  config.hand_over(handover);
  try {
    restart_with(handover, launch_.arguments);
  } catch (const Error& error) {
    spdlog::error(error.what());
  }
}

}  // namespace

void run_daemon(DaemonConfig config, const PlayOptions& options, const Launch& launch) {
  // A thread of its own writes the log, so that no other waits for a slow reader of it.
  spdlog::init_thread_pool(kLogLinesKept, 1);
  const auto& sinks = spdlog::default_logger()->sinks();
  spdlog::set_default_logger(
      std::make_shared<spdlog::async_logger>("", sinks.begin(), sinks.end(), spdlog::thread_pool(),
                                             spdlog::async_overflow_policy::overrun_oldest));

  platform::catch_stop_signals();
  platform::take_reload_signal();
  config.when_lost =
      config.when_lost.value_or(launch.parent != nullptr ? WhenLost::go_on : WhenLost::wait);
  ExitWatchdog watchdog;
  std::optional<MainLoop> main_loop;
  try {
    main_loop.emplace(config, options, launch).start();
    main_loop->run();
  } catch (const std::exception&) {
    watchdog.expect_exit(EXIT_FAILURE);
    throw;
  }
  watchdog.expect_exit(EXIT_SUCCESS);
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
