#include "devices/output.hpp"

#include <spdlog/spdlog.h>

#include "devices/portaudio.hpp"

namespace beatd {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds kLookEvery = 200ms;
constexpr Nanoseconds kLookWhileOpening = 5ms;
/// A stream that has been silent for this long, beyond its buffer, has stalled.
constexpr Nanoseconds kStall = 100ms;
/// After this much more it is closed, since a dead one may be spinning.
constexpr Nanoseconds kStallToClose = 300ms;
/// An opening that takes longer hangs inside PortAudio.
constexpr Nanoseconds kOpeningPatience = 15s;
/// Looking can take a child process, so it is done less and less often while another device plays.
constexpr Nanoseconds kShortestRetryPause = 400ms;
constexpr Nanoseconds kLongestRetryPause = 4s;
constexpr std::size_t kDropoutsToGrow = 3;
constexpr Nanoseconds kDropoutsWithin = 30s;
constexpr Nanoseconds kLongestGrownBlock = 100ms;
constexpr std::size_t kMostChangesWaiting = 16;

template <class Value>
bool is_ready(const std::future<Value>& future) {
  return future.wait_for(0s) == std::future_status::ready;
}

/// Unlike std::async, its future does not wait for the task when it is destroyed.
std::future<Reopened> in_background(std::packaged_task<Reopened()> task) {
  std::future<Reopened> future = task.get_future();
  std::thread(std::move(task)).detach();
  return future;
}

/// How much later than its buffer allows the next callback is.
Nanoseconds overdue(const Device& device) {
  return daemon_now() - device.called_at() - 2 * device.info().latency;
}

}  // namespace

Output::Output(Options options, Renderer& renderer)
    : renderer_(renderer),
      when_lost_(options.when_lost),
      users_block_(options.device.block),
      wanted_(std::move(options.device)) {
  const auto try_to_start = [&](const DeviceRequest& request) {
    try {
      device_ = start_device(request);
    } catch (const Error& error) {
      options.may_be_absent ? spdlog::warn(error.what()) : throw;
    }
  };
  try_to_start(wanted_);
  if (device_) {
    pin(device_->info().name);
  }
  if (!device_ && !can_halt()) {
    try_to_start({"", wanted_.rate, users_block_});
  }
  next_state_.playing = device_ ? device_->info() : open_null_device(wanted_)->info();
  publish_state();
}

void Output::pin(const std::string& name) {
  wanted_.name = name;
  wanted_.exact = true;
}

void Output::start(Listener listener) {
  listener_ = std::move(listener);
  if (device_) {
    play_on_device();
  } else if (can_halt()) {
    // One frame, long ago, gives the clock a place to stand still.
    std::array<float, 2> frame{};
    renderer_.render(frame, {daemon_now() - 1s});
  } else {
    leave_device();
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void Output::stop() {
  thread_ = {};
  silence_.reset();
  const bool has_used_portaudio = device_ && device_->info().name != kNullDevice;
  device_.reset();
  to_close_.clear();
  if (has_used_portaudio && !opening_) {
    end_portaudio();
  }
}

void Output::change(std::string name, Done done) {
  std::unique_lock lock(mutex_);
  if (changes_.size() >= kMostChangesWaiting) {
    lock.unlock();
    done(Error("16 changes of device are already waiting"));
    return;
  }
  changes_.push_back({std::move(name), std::move(done)});
  posted_.notify_one();
}

void Output::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    watch_device();
    opening_ ? finish_opening() : begin_opening();
    std::unique_lock lock(mutex_);
    posted_.wait_for(lock, stop, pause(), [&] { return !opening_ && !changes_.empty(); });
  }
}

Nanoseconds Output::pause() const {
  if (opening_) {
    return kLookWhileOpening;
  }
  // Where time must go on, a stall is looked for at the first moment that it could show.
  const bool is_watched = !can_halt() && device_ && device_->is_connected();
  return is_watched ? std::clamp(kStall - overdue(*device_), kLookWhileOpening, kLookEvery)
                    : kLookEvery;
}

void Output::watch_device() {
  if (!device_ || device_->info().name == kNullDevice) {
    return;
  }
  // If this whole process was suspended, the callback needs a moment to show that it is alive.
  if (overdue(*device_) > kStall && device_->is_connected()) {
    std::this_thread::sleep_for(20ms);
  }
  const Nanoseconds late = overdue(*device_);
  if (late > kStall + kStallToClose && !device_->may_go_on()) {
    leave_device();
    to_close_.push_back(std::exchange(device_, nullptr));
    retry_pause_ = {};
  } else if (late > kStall && !can_halt()) {
    leave_device();
  } else if (!device_->is_connected()) {
    play_on_device();
  } else if (!opening_) {
    const ClockCounts counts = listener_.clock_counts();
    device_->review_latency(std::exchange(counted_.jumps, counts.jumps) != counts.jumps);
    watch_dropouts(counts.dropouts);
  }
}

void Output::watch_dropouts(std::uint64_t dropouts) {
  if (std::exchange(counted_.dropouts, dropouts) == dropouts) {
    return;
  }
  const DaemonTime now = daemon_now();
  dropouts_at_.push_back(now);
  std::erase_if(dropouts_at_, [&](DaemonTime each) { return now - each > kDropoutsWithin; });
  const DeviceInfo info = device_->info();
  const int larger = 2 * info.block;
  if (dropouts_at_.size() < kDropoutsToGrow) {
    return;
  }
  if (larger == 0 || users_block_ > 0 || larger > info.rate.frames(kLongestGrownBlock)) {
    if (!std::exchange(has_given_hint_, true)) {
      spdlog::warn("the sound keeps dropping out; {}",
                   larger == 0        ? "give JACK a larger buffer"
                   : users_block_ > 0 ? "raise --block, or leave it out"
                                      : "this machine is too busy even for the largest buffer");
    }
    return;
  }
  spdlog::warn("after {} dropouts, the buffer grows to blocks of {} frames", dropouts_at_.size(),
               larger);
  ++next_state_.growths;
  wanted_.block = larger;
  leave_device();
  to_close_.push_back(std::exchange(device_, nullptr));
  open({info.name, wanted_.rate, larger, true}, false);
}

void Output::begin_opening() {
  std::unique_lock lock(mutex_);
  if (!changes_.empty()) {
    Change change = std::move(changes_.front());
    changes_.pop_front();
    lock.unlock();
    // A card that is in use cannot be opened a second time.
    if (device_ && device_->is_connected() && change.name == device_->info().name) {
      pin(change.name);
      next_state_.was_chosen_by_command = true;
      publish_state();
      change.done(std::nullopt);
    } else {
      open({change.name, wanted_.rate, users_block_}, true, std::move(change.done));
    }
    return;
  }
  lock.unlock();
  if ((device_ && device_->info().name == wanted_.name) || daemon_now() < next_try_) {
    return;
  }
  // With no device at all, the wanted one and the default take turns.
  const bool stands_in = !device_ && !can_halt() && tried_wanted_;
  tried_wanted_ = !stands_in;
  open(stands_in ? DeviceRequest{"", wanted_.rate, wanted_.block} : wanted_, !stands_in);
}

void Output::open(DeviceRequest request, bool is_wanted, Done done) {
  const bool here = !hung_.valid() || is_ready(hung_);
  std::packaged_task<Reopened()> task(
      [request = std::move(request), rate = next_state_.playing.rate, here,
       old = here ? std::exchange(to_close_, {}) : decltype(to_close_){}]() mutable {
        old.clear();
        return reopen_device(request, rate, here);
      });
  opening_ = {in_background(std::move(task)), daemon_now(), is_wanted, std::move(done)};
}

void Output::finish_opening() {
  const bool is_hung = daemon_now() - opening_->began > kOpeningPatience;
  if (!is_ready(opening_->result) && !is_hung) {
    return;
  }
  Opening opening = *std::exchange(opening_, std::nullopt);
  std::optional<Error> failure;
  try {
    if (!is_ready(opening.result)) {
      hung_ = std::move(opening.result);
      throw Error("the device does not answer");
    }
    take(opening.result.get(), opening);
  } catch (const std::exception& error) {
    failure.emplace(error.what());
  }
  retry_pause_ = device_ ? std::clamp(2 * retry_pause_, kShortestRetryPause, kLongestRetryPause)
                         : kShortestRetryPause;
  const bool default_is_next = !device_ && !can_halt() && tried_wanted_;
  next_try_ = daemon_now() + (default_is_next ? 0s : retry_pause_);
  if (opening.done) {
    opening.done(failure);
  }
}

void Output::take(Reopened reopened, const Opening& opening) {
  if (opening.is_wanted) {
    pin(reopened.name);
  }
  if (opening.done) {
    wanted_.block = users_block_;
    next_state_.was_chosen_by_command = true;
  }
  if (!reopened.device) {
    next_state_.needs_fresh_process = true;
    publish_state();
    return;
  }
  if (auto old = std::exchange(device_, std::move(reopened.device))) {
    old->connect(nullptr);
    // It plays out what it has, and is closed where that may hang.
    std::thread([old = std::move(old)]() mutable {
      std::this_thread::sleep_until(steady_time(old->runs_dry_at()));
      old.reset();
    }).detach();
  }
  play_on_device();
}

void Output::play_on_device() {
  silence_.reset();
  tried_wanted_ = false;
  dropouts_at_.clear();
  next_state_.playing = device_->info();
  next_state_.keeps_time_silently = next_state_.needs_fresh_process = false;
  publish_state();
  device_->connect(&renderer_);
  listener_.on_new_device();
}

void Output::leave_device() {
  if (device_) {
    device_->connect(nullptr);
  }
  if (can_halt() || silence_) {
    return;
  }
  // It begins where the sound ended, so that a game's time does not even hesitate.
  silence_ = open_null_device({"", next_state_.playing.rate.hertz},
                              device_ ? std::optional(device_->runs_dry_at()) : std::nullopt);
  next_state_.playing = silence_->info();
  next_state_.keeps_time_silently = true;
  publish_state();
  silence_->connect(&renderer_);
  silence_->start();
  listener_.on_new_device();
}

void Output::publish_state() {
  next_state_.wanted = wanted_.name;
  state_.publish(next_state_);
}

}  // namespace beatd
