#pragma once

#include <chrono>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

/// Every call that differs between operating systems. linux.cpp has them for Linux, and
/// portable.cpp as far as the standard library goes.
namespace beatd::platform {

using Clock = std::chrono::steady_clock;

/// Asks for prompt wake-ups for the calling thread. Returns whether it got real-time priority.
bool make_thread_punctual();

/// Sleeps, then spins for the last moment, since a sleep alone wakes tens of microseconds late.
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

/// Runs a program to its end, and returns its exit status; -1 if it could not be started.
/// The first word is a path, or a name to look for on PATH.
int run_program(const std::vector<std::string>& words);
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
