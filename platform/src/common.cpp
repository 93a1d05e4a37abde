#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <random>
#include <thread>

#include "beatd/platform.hpp"

namespace beatd::platform {
namespace {

constexpr std::chrono::microseconds kSpin{250};
/// A thread spins for one part in this many of its time, and may save up for a burst. Linux halts
/// every real-time thread of a core that they fill, and that would include the audio callback.
constexpr int kTimeForEachSpin = 4;
constexpr std::chrono::milliseconds kSpinSavedUp{100};

std::atomic<bool> stop_signalled{false};

extern "C" void note_stop_signal(int /*signal*/) { stop_signalled = true; }

}  // namespace

void wait_precisely(Clock::time_point until) {
  thread_local Clock::time_point paid_until;
  if (paid_until > Clock::now()) {
    std::this_thread::sleep_until(until);
    return;
  }
  std::this_thread::sleep_until(until - kSpin);
  const Clock::time_point began = std::min(Clock::now(), until);
  paid_until = std::max(paid_until, began - kSpinSavedUp) + kTimeForEachSpin * (until - began);
  while (Clock::now() < until) {
  }
}

std::filesystem::path user_folder(Keeps what) {
  constexpr std::array kPlaces{std::pair{"XDG_CONFIG_HOME", ".config/beatd"},
                               std::pair{"XDG_STATE_HOME", ".local/state/beatd"},
                               std::pair{"XDG_CACHE_HOME", ".cache/beatd"}};
  const auto& [chosen, usual] = kPlaces.at(static_cast<std::size_t>(what));
  for (const auto& [variable, below] :
       {std::pair{chosen, "beatd"}, {"LOCALAPPDATA", "beatd"}, {"HOME", usual}}) {
    if (const char* folder = std::getenv(variable); folder != nullptr && *folder != '\0') {
      return std::filesystem::path(folder) / below;
    }
  }
  return {};
}

std::error_code write_new_private_file(const std::filesystem::path& path, std::string_view bytes) {
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  const File file = create_private_file(path);
  if (file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
      flush_to_disk(file.get())) {
    return {};
  }
  const std::error_code failure(errno, std::generic_category());
  if (file) {
    std::filesystem::remove(path, ignored);
  }
  return failure;
}

std::error_code replace_file(const std::filesystem::path& path, std::string_view bytes) {
  const std::string draft = path.string() + "." + std::to_string(std::random_device{}());
  std::error_code failure = write_new_private_file(draft, bytes);
  if (!failure) {
    std::error_code ignored;
    std::filesystem::rename(draft, path, failure);
    std::filesystem::remove(draft, ignored);
  }
  return failure;
}

void catch_stop_signals() {
  static_cast<void>(std::signal(SIGINT, note_stop_signal));
  static_cast<void>(std::signal(SIGTERM, note_stop_signal));
#ifdef SIGPIPE
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
#endif
}

bool stop_requested() { return stop_signalled; }

std::FILE* standard_error() {
  static std::FILE* const stream = stderr;
  return stream;
}

}  // namespace beatd::platform
