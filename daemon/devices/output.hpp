#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <thread>

#include "beatd/error.hpp"
#include "beatd/latest.hpp"
#include "devices/reopening.hpp"

namespace beatd {

/// What the music does while its device is away.
enum class WhenLost { wait, go_on };

/// Keeps a renderer playing on the device that is wanted, as devices come and go. It reopens a lost
/// one, stands another in for it, and grows the buffer after dropouts. Its own thread never waits
/// for a device, since opening or closing one can hang.
class Output {
 public:
  struct Options {
    DeviceRequest device;
    WhenLost when_lost = WhenLost::wait;
    bool may_be_absent = false;  ///< At the start.
  };
  struct State {
    DeviceInfo playing;  ///< Or the last that did.
    std::string wanted;
    bool was_chosen_by_command = false;
    /// No sound comes out, and the audio clock does not show it.
    bool keeps_time_silently = false;
    std::uint64_t growths = 0;  ///< Of the buffer.
    bool needs_fresh_process = false;
  };
  /// What the audio clock has counted.
  struct ClockCounts {
    std::uint64_t dropouts = 0;
    std::uint64_t jumps = 0;
  };
  struct Listener {
    std::function<ClockCounts()> clock_counts;
    std::function<void()> on_new_device;
  };
  using Done = std::function<void(const std::optional<Error>&)>;

  /// Opens the device. Throws Error.
  Output(Options options, Renderer& renderer);
  ~Output() { stop(); }
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  /// The renderer is called from now on, and the listener on any thread.
  void start(Listener listener);
  /// Returns once the renderer is no longer called.
  void stop();

  // Any thread may call the rest.
  /// Moves to another device, or stays as it is. `done` is called on the output's thread.
  void change(std::string name, Done done);
  [[nodiscard]] State state() const { return state_.copy(); }
  /// Whether the frames can ever stand still.
  [[nodiscard]] bool can_halt() const { return when_lost_ == WhenLost::wait; }

 private:
  struct Change {
    std::string name;
    Done done;
  };
  /// A device that another thread is opening.
  struct Opening {
    std::future<Reopened> result;
    DaemonTime began;
    bool is_wanted = false;
    Done done{};  ///< Set if a user has asked for it.
  };

  /// Should it go, the music must not come back on whichever device is then named like it.
  void pin(const std::string& name);
  void run(const std::stop_token& stop);
  [[nodiscard]] Nanoseconds pause() const;
  void watch_device();
  void watch_dropouts(std::uint64_t dropouts);
  void begin_opening();
  void open(DeviceRequest request, bool is_wanted, Done done = {});
  void finish_opening();
  void take(Reopened reopened, const Opening& opening);
  void play_on_device();
  void leave_device();
  void publish_state();

  Renderer& renderer_;
  const WhenLost when_lost_;
  const int users_block_;
  DeviceRequest wanted_;             ///< With its whole name, and the block that it has grown to.
  std::shared_ptr<Device> device_;   ///< Null while there is none. It may have stalled.
  std::unique_ptr<Device> silence_;  ///< Keeps time in its place.
  std::vector<std::shared_ptr<Device>> to_close_;
  std::optional<Opening> opening_;
  std::future<Reopened> hung_;
  DaemonTime next_try_;
  Nanoseconds retry_pause_{};
  bool tried_wanted_ = false;
  std::deque<DaemonTime> dropouts_at_;
  bool has_given_hint_ = false;
  ClockCounts counted_;
  Listener listener_;
  State next_state_;
  Latest<State> state_;

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<Change> changes_;
  std::jthread thread_;
};

}  // namespace beatd
