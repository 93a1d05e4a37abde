#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "beatd/platform.hpp"

namespace beatd::platform {

bool make_thread_punctual() {
  prctl(PR_SET_TIMERSLACK, 1UL);
  // Above ordinary threads, and below a sound server's.
  const sched_param priority{.sched_priority = 2};
  return pthread_setschedparam(pthread_self(), SCHED_FIFO | SCHED_RESET_ON_FORK, &priority) == 0;
}

File open_scratch_file() {
  // Not /tmp, which is often memory.
  const char* chosen = secure_getenv("TMPDIR");
  std::string path = std::string(chosen != nullptr ? chosen : "/var/tmp") + "/beatd-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) {
    return nullptr;
  }
  unlink(path.c_str());
  return File{fdopen(descriptor, "w+b")};
}

bool seek(std::FILE* file, std::int64_t offset) { return fseeko(file, offset, SEEK_SET) == 0; }

File try_lock_file(const std::string& path) {
  File file{std::fopen(path.c_str(), "ae")};
  return file && flock(fileno(file.get()), LOCK_EX | LOCK_NB) == 0 ? std::move(file) : nullptr;
}

bool take_reload_signal() {
  static std::atomic<bool> signalled{false};
  static const auto previous = std::signal(SIGHUP, [](int /*signal*/) { signalled = true; });
  static_cast<void>(previous);
  return signalled.exchange(false);
}

int run_program(const std::vector<std::string>& words) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  // It inherits none of a game's files, and none of its blocked signals.
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  int status = 0;
  while (failure == 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return failure != 0 ? -1 : WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::vector<std::string> own_folders() {
  std::error_code ignored;
  Dl_info code{};
  dladdr(reinterpret_cast<void*>(&own_folders), &code);
  const auto program = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  const auto library = std::filesystem::canonical(code.dli_fname, ignored).parent_path();
  return library.empty() ? std::vector<std::string>{program}
                         : std::vector<std::string>{program, library, library / "../bin"};
}

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

struct RawKeyboard::Saved {
  termios mode{};
};

RawKeyboard::RawKeyboard() : saved_(std::make_unique<Saved>()) {
  if (tcgetattr(STDIN_FILENO, &saved_->mode) != 0) {
    saved_.reset();
    return;
  }
  termios raw = saved_->mode;
  raw.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

RawKeyboard::~RawKeyboard() {
  if (saved_) {
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &saved_->mode);
  }
}

int RawKeyboard::read(std::chrono::milliseconds timeout) {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
  if (poll(&input, 1, static_cast<int>(timeout.count())) <= 0) {
    return 0;
  }
  unsigned char key = 0;
  return ::read(STDIN_FILENO, &key, 1) == 1 ? key : EOF;
}

QuietStderr::QuietStderr() : saved_(dup(STDERR_FILENO)) {
  if (const File nowhere{std::fopen("/dev/null", "we")}) {
    dup2(fileno(nowhere.get()), STDERR_FILENO);
  }
}

QuietStderr::~QuietStderr() {
  dup2(saved_, STDERR_FILENO);
  close(saved_);
}

void silence_audio_libraries() {
  // Looked up at run time: which of them is loaded depends on how PortAudio was built.
  using Handler = void (*)();
  for (const char* name :
       {"snd_lib_error_set_handler", "jack_set_error_function", "jack_set_info_function"}) {
    if (void* set_handler = dlsym(RTLD_DEFAULT, name)) {
      reinterpret_cast<void (*)(Handler)>(set_handler)([] {});
    }
  }
}

}  // namespace beatd::platform
