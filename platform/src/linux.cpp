#include <dlfcn.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "beatd/platform.hpp"

namespace beatd::platform {

namespace {

std::vector<char*> as_arguments(const std::vector<std::string>& words) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  return arguments;
}

}  // namespace

bool make_thread_punctual(Urgency urgency) {
  prctl(PR_SET_TIMERSLACK, 1UL);
  sched_param priority{};
  if (sched_getparam(0, &priority) == 0 && priority.sched_priority >= static_cast<int>(urgency)) {
    return true;
  }
  priority.sched_priority = static_cast<int>(urgency);
  return sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &priority) == 0;
}

std::optional<int> permitted_realtime_policy() {
  bool permitted = false;
  std::thread([&] { permitted = make_thread_punctual(Urgency::network); }).join();
  return permitted ? std::optional(SCHED_FIFO) : std::nullopt;
}

bool lock_memory() {
  // Under a limit, allocations would fail on reaching it. Only privilege gets past a limit of 0.
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  const rlimit trial{limit.rlim_max == RLIM_INFINITY ? RLIM_INFINITY : 0, limit.rlim_max};
  setrlimit(RLIMIT_MEMLOCK, &trial);
  return mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT) == 0;
}

File create_private_file(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  return File{descriptor < 0 ? nullptr : fdopen(descriptor, "wb")};
}

void allow_many_connections() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

std::vector<std::string> own_addresses() {
  std::vector<std::string> addresses;
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) {
    return addresses;
  }
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    std::array<char, NI_MAXHOST> text{};
    if (each->ifa_addr != nullptr && each->ifa_addr->sa_family == AF_INET &&
        getnameinfo(each->ifa_addr, sizeof(sockaddr_in), text.data(), text.size(), nullptr, 0,
                    NI_NUMERICHOST) == 0) {
      addresses.emplace_back(text.data());
    }
  }
  freeifaddrs(first);
  return addresses;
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
  const std::vector<char*> arguments = as_arguments(words);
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

std::error_code become(const std::vector<std::string>& words) {
  // Sound libraries open devices and sockets that would otherwise stay open.
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    if (const int descriptor = std::stoi(entry.path().filename()); descriptor > STDERR_FILENO) {
      fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    }
  }
  const std::vector<char*> arguments = as_arguments(words);
  execv(arguments[0], arguments.data());
  return {errno, std::generic_category()};
}

void end_with_parent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

std::string own_program() {
  std::error_code ignored;
  const std::string path = std::filesystem::read_symlink("/proc/self/exe", ignored);
  constexpr std::string_view kUpgraded = " (deleted)";
  return path.substr(0, path.size() - (path.ends_with(kUpgraded) ? kUpgraded.size() : 0));
}

std::vector<std::string> own_folders() {
  std::error_code ignored;
  Dl_info code{};
  dladdr(reinterpret_cast<void*>(&own_folders), &code);
  const auto program = std::filesystem::path(own_program()).parent_path();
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
