#include <cstdlib>
#include <limits>
#include <thread>

#include "beatd/platform.hpp"

namespace beatd::platform {
namespace {

#ifdef _WIN32
constexpr bool kWindowsShell = true;
#else
constexpr bool kWindowsShell = false;
#endif

/// One word for the shell. Empty if cmd.exe would change it even between quotes.
std::string shell_word(const std::string& word) {
  if (kWindowsShell) {
    return word.find_first_of("\"%\r\n") != std::string::npos || word.ends_with('\\')
               ? ""
               : '"' + word + '"';
  }
  std::string quoted = "'";
  for (const char c : word) {
    quoted += c == '\'' ? "'\\''" : std::string(1, c);
  }
  return quoted + "'";
}

}  // namespace

bool make_thread_punctual(Urgency /*urgency*/, ThreadId /*thread*/) { return false; }

void name_this_thread(const char* /*name*/) {}

std::vector<std::pair<ThreadId, std::string>> named_threads() { return {}; }

void demote_threads_that_spin() {}

std::optional<int> permitted_realtime_policy() { return std::nullopt; }

bool lock_memory() { return false; }

File create_private_file(const std::filesystem::path& path) {
  File file{std::fopen(path.string().c_str(), "wbx")};
  if (std::error_code ignored; file) {
    using std::filesystem::perms;
    std::filesystem::permissions(path, perms::owner_read | perms::owner_write, ignored);
  }
  return file;
}

void allow_many_connections() {}

std::vector<std::string> own_addresses() { return {}; }

File open_scratch_file() { return File{std::tmpfile()}; }

bool seek(std::FILE* file, std::int64_t offset) {
  // A long may have only 32 bits, so a far place is reached in steps.
  for (int from = SEEK_SET; from == SEEK_SET || offset > 0; from = SEEK_CUR) {
    const auto step = std::min<std::int64_t>(offset, std::numeric_limits<std::int32_t>::max());
    if (std::fseek(file, static_cast<long>(step), from) != 0) {
      return false;
    }
    offset -= step;
  }
  return true;
}

bool flush_to_disk(std::FILE* file) { return std::fflush(file) == 0; }

std::int64_t version_of(std::FILE* /*file*/) { return 0; }

std::filesystem::path path_of(std::FILE* /*file*/) { return {}; }

/// The standard library knows no users, so all who share the machine are trusted.
std::optional<UserId> other_user_at(int /*socket*/) { return std::nullopt; }

bool user_may_read(UserId /*user*/, const std::filesystem::path& /*path*/) { return false; }

/// The standard library has no locks, so two daemons on one ipc:// path go unnoticed.
File try_lock_file(const std::string& path) { return File{std::fopen(path.c_str(), "a")}; }

/// The standard library cannot read what it prints.
int run_program(const std::vector<std::string>& words, std::string* /*output*/) {
  std::string line;
  for (const std::string& word : words) {
    if (shell_word(word).empty()) {
      return -1;
    }
    line += shell_word(word) + ' ';
  }
  // NOLINTNEXTLINE(bugprone-command-processor): the standard library has no other way.
  const int status = std::system((kWindowsShell ? '"' + line + '"' : line).c_str());
  const int code = kWindowsShell || status < 256 ? status : status >> 8;
  return code == 127 ? -1 : code;  // The shell did not find it.
}

std::unique_ptr<PipedProgram> start_program(const std::vector<std::string>& /*words*/) {
  return nullptr;
}

bool is_on_path(const std::string& /*program*/) { return false; }

std::error_code become(const std::vector<std::string>& /*words*/) {
  return std::make_error_code(std::errc::function_not_supported);
}

void end_with_parent() {}

std::string own_program() { return "beatd"; }

std::vector<std::string> own_folders() { return {}; }

bool is_terminal(std::FILE* /*stream*/) { return false; }

struct RawKeyboard::Saved {};
RawKeyboard::RawKeyboard() = default;
RawKeyboard::~RawKeyboard() = default;

/// It waits, and keys arrive only with Enter.
int RawKeyboard::read(std::chrono::milliseconds /*timeout*/) { return std::getchar(); }

void silence_audio_libraries() {}

bool take_reload_signal() { return false; }

}  // namespace beatd::platform
