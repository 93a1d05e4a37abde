#pragma once

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

/// Every call that differs between operating systems. linux.cpp has them for Linux, and
/// portable.cpp as far as the standard library goes.
namespace beatd::platform {

using Clock = std::chrono::steady_clock;

/// Real-time priorities, all below a sound server's.
enum class Urgency { network = 1, events = 2, audio = 3 };

/// Asks for prompt wake-ups for the calling thread, unless it has a higher priority already.
/// Returns whether it has real-time priority.
bool make_thread_punctual(Urgency urgency = Urgency::events);
/// The system's number for real-time scheduling, if this process may use it.
std::optional<int> permitted_realtime_policy();
/// Keeps every page that is used from being swapped out, if that is permitted without limit.
bool lock_memory();

/// Sleeps, then spins for the last moment, since a sleep alone wakes tens of microseconds late.
/// A thread that has spun for a quarter of its recent time only sleeps.
void wait_precisely(Clock::time_point until);

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

/// A file on disk that has no name and goes away when closed. Null, with errno set, on failure.
File open_scratch_file();
bool seek(std::FILE* file, std::int64_t offset);

/// Takes a lock that ends with the file or the process. Null if another process has it.
File try_lock_file(const std::string& path);

enum class Keeps { settings, state, cache };
/// beatd's folder in this user's home. It may not exist yet, and is empty if there is no home.
std::filesystem::path user_folder(Keeps what);
/// Makes a file that only its owner can read, and its folder. Fails if it exists.
std::error_code write_new_private_file(const std::filesystem::path& path, std::string_view bytes);
/// The same in place of any that exists. A reader, or a crash, finds the old or the new, whole.
std::error_code replace_file(const std::filesystem::path& path, std::string_view bytes);
/// Null, with errno set, if it exists or cannot be made.
File create_private_file(const std::filesystem::path& path);

/// Lifts the usual limit of about a thousand open files, as far as is permitted.
void allow_many_connections();
/// The IP addresses of this machine's interfaces, as far as they can be known.
std::vector<std::string> own_addresses();

/// Runs a program to its end, and returns its exit status; -1 if it could not be started.
/// The first word is a path, or a name to look for on PATH.
int run_program(const std::vector<std::string>& words);
/// Turns this process into another program, with only its standard streams still open. It returns
/// only on failure.
std::error_code become(const std::vector<std::string>& words);
/// Has this process killed when the thread that started it ends.
void end_with_parent();
std::string own_program();
/// Where a program that is shipped with this code would be. The likeliest comes first.
std::vector<std::string> own_folders();

bool is_terminal(std::FILE* stream);

/// While it lives, keys on a terminal arrive at once and are not echoed.
class RawKeyboard {
 public:
  RawKeyboard();
  ~RawKeyboard();
  RawKeyboard(const RawKeyboard&) = delete;
  RawKeyboard& operator=(const RawKeyboard&) = delete;

  /// The next byte of standard input, 0 if none came in time, or EOF.
  static int read(std::chrono::milliseconds timeout);

 private:
  struct Saved;
  std::unique_ptr<Saved> saved_;
};

/// While it lives, what libraries write to stderr is thrown away.
class QuietStderr {
 public:
  QuietStderr();
  ~QuietStderr();
  QuietStderr(const QuietStderr&) = delete;
  QuietStderr& operator=(const QuietStderr&) = delete;

 private:
  int saved_ = -1;
};

/// Keeps ALSA and JACK from writing to the terminal from their own threads.
void silence_audio_libraries();

/// From now on SIGINT and SIGTERM only set the flag that stop_requested() reads.
void catch_stop_signals();
bool stop_requested();
/// The first call makes SIGHUP harmless. Each returns whether one has come since the last.
bool take_reload_signal();

}  // namespace beatd::platform
