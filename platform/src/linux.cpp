#include <dlfcn.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "beatd/platform.hpp"

namespace beatd::platform {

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

bool flush_to_disk(std::FILE* file) { return std::fflush(file) == 0 && fsync(fileno(file)) == 0; }

std::int64_t version_of(std::FILE* file) {
  struct stat facts{};
  fstat(fileno(file), &facts);
  return std::int64_t{facts.st_mtim.tv_sec} * 1'000'000'000 + facts.st_mtim.tv_nsec + facts.st_size;
}

std::filesystem::path path_of(std::FILE* file) {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(fileno(file)), ignored);
}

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

void silence_audio_libraries() {
  // Only the C library's name for the stream changes, so child processes and sanitizers keep
  // theirs.
  if (stderr == standard_error()) {
    std::FILE* const nowhere = std::fopen("/dev/null", "we");
    stderr = nowhere != nullptr ? nowhere : stderr;
    static const std::terminate_handler tell_why = std::set_terminate([] {
      stderr = standard_error();
      tell_why();
    });
  }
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
