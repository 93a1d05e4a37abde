#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

/// Every call that differs between operating systems. linux*.cpp have them for Linux, and
/// portable.cpp as far as the standard library goes.
namespace beatd::platform {

using Clock = std::chrono::steady_clock;

/// Real-time priorities, all below a sound server's.
enum class Urgency { network = 1, events = 2, audio = 3 };

/// The system's number for a thread of this process.
using ThreadId = std::int64_t;
constexpr ThreadId kThisThread = 0;

/// Asks for prompt wake-ups for a thread, unless it has a higher priority already.
/// Returns whether it has real-time priority.
bool make_thread_punctual(Urgency urgency = Urgency::events, ThreadId thread = kThisThread);
/// A name has at most 15 bytes. Threads that this one starts get it too.
void name_this_thread(const char* name);
std::vector<std::pair<ThreadId, std::string>> named_threads();
/// From now on, a real-time thread that runs for 50 ms without a rest loses its priority.
/// Libraries change that limit, so call this again from time to time.
void demote_threads_that_spin();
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
/// Waits until what was written is on the disk. Sets errno on failure.
bool flush_to_disk(std::FILE* file);
/// Differs once the contents of an open file have changed, but not when another takes its name.
std::int64_t version_of(std::FILE* file);
/// Where an open file really is, whatever links led to it. Empty if that cannot be known.
std::filesystem::path path_of(std::FILE* file);

/// Takes a lock that ends with the file or the process. Null if another process has it.
File try_lock_file(const std::string& path);

enum class Keeps { settings, state, cache };
/// beatd's folder in this user's home. It may not exist yet, and is empty if there is no home.
std::filesystem::path user_folder(Keeps what);
/// Makes a file that only its owner can read, and its folder. Fails if it exists.
std::error_code write_new_private_file(const std::filesystem::path& path, std::string_view bytes);
/// The same in place of any that exists. A reader, even after a power cut, finds the old or the
/// new, whole.
std::error_code replace_file(const std::filesystem::path& path, std::string_view bytes);
/// Null, with errno set, if it exists or cannot be made.
File create_private_file(const std::filesystem::path& path);

/// Lifts the usual limit of about a thousand open files, as far as is permitted.
void allow_many_connections();
/// The IP addresses of this machine's interfaces, as far as they can be known.
std::vector<std::string> own_addresses();

using UserId = std::uint32_t;
/// Stands for a user who could not be told, and has the rights of anyone.
constexpr UserId kUnknownUser = UINT32_MAX;
/// Who is at the other end of a connection on this machine. Empty if it is this process's own user,
/// or the administrator.
std::optional<UserId> other_user_at(int socket);
/// Whether that user could get to a canonical path and read it, or see that nothing is there.
bool user_may_read(UserId user, const std::filesystem::path& path);

/// Runs a program to its end, and returns its exit status; -1 if it could not be started.
/// The first word is a path, or a name to look for on PATH. `output` gets its standard output.
int run_program(const std::vector<std::string>& words, std::string* output = nullptr);
/// A program whose output is read while it runs. It is killed when this is destroyed.
class PipedProgram {
 public:
  virtual ~PipedProgram() = default;

  [[nodiscard]] virtual std::FILE* output() = 0;
  /// Waits for its end, once its output has ended. Returns the start of its standard error, which
  /// is not empty if it failed.
  virtual std::string finish() = 0;
};
/// Null if it could not be started.
std::unique_ptr<PipedProgram> start_program(const std::vector<std::string>& words);
bool is_on_path(const std::string& program);
/// Turns this process into another program, with only its standard streams still open. It returns
/// only on failure.
std::error_code become(const std::vector<std::string>& words);
/// Has this process killed when the thread that started it ends.
void end_with_parent();
std::string own_program();
/// Where a program that is shipped with this code would be. The likeliest comes first.
std::vector<std::string> own_folders();

bool is_terminal(std::FILE* stream);
/// The real one, even after silence_audio_libraries().
std::FILE* standard_error();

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

/// ALSA, JACK and PortAudio complain without end, even from the audio thread. From now on, what is
/// written to C's `stderr` is thrown away. A log that was opened on it before still works.
void silence_audio_libraries();

/// From now on SIGINT and SIGTERM only set the flag that stop_requested() reads, and a pipe whose
/// reader has gone does not end the process.
void catch_stop_signals();
bool stop_requested();
/// The first call makes SIGHUP harmless. Each returns whether one has come since the last.
bool take_reload_signal();

}  // namespace beatd::platform
