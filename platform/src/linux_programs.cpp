#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <sstream>
#include <utility>

#include "beatd/platform.hpp"

namespace beatd::platform {
namespace {

std::vector<char*> as_arguments(const std::vector<std::string>& words) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  return arguments;
}

File file_in_memory() { return File{fdopen(memfd_create("output", MFD_CLOEXEC), "rb")}; }

std::string text_of(std::FILE* file, std::size_t most) {
  std::string text;
  if (seek(file, 0)) {
    for (int byte = 0; text.size() < most && (byte = std::fgetc(file)) != EOF;) {
      text += static_cast<char>(byte);
    }
  }
  return text;
}

/// Returns 0 on failure. A stream that is null stays this process's own. The child inherits none of
/// a game's other files, and none of its blocked signals.
pid_t spawn(const std::vector<std::string>& words, std::FILE* output, std::FILE* errors) {
  const std::vector<char*> arguments = as_arguments(words);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const auto& [file, stream] : {std::pair{output, STDOUT_FILENO}, {errors, STDERR_FILENO}}) {
    if (file != nullptr) {
      posix_spawn_file_actions_adddup2(&files, fileno(file), stream);
    }
  }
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
  return failure == 0 ? child : 0;
}

int exit_status_of(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

class Child final : public PipedProgram {
 public:
  Child(pid_t id, File output, File errors)
      : id_(id), output_(std::move(output)), errors_(std::move(errors)) {}
  ~Child() override {
    if (id_ != 0) {
      kill(id_, SIGKILL);
      exit_status_of(id_);
    }
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  std::FILE* output() override { return output_.get(); }

  std::string finish() override {
    const int status = id_ != 0 ? exit_status_of(std::exchange(id_, 0)) : 0;
    const std::string said = text_of(errors_.get(), 1024);
    return said.empty() && status != 0 ? "it ended with status " + std::to_string(status) : said;
  }

 private:
  pid_t id_;
  File output_;
  File errors_;
};

}  // namespace

int run_program(const std::vector<std::string>& words, std::string* output) {
  const File printed = output != nullptr ? file_in_memory() : nullptr;
  const pid_t child = spawn(words, printed.get(), nullptr);
  const int status = child != 0 ? exit_status_of(child) : -1;
  if (printed) {
    *output += text_of(printed.get(), SIZE_MAX);
  }
  return status;
}

std::unique_ptr<PipedProgram> start_program(const std::vector<std::string>& words) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    return nullptr;
  }
  File output{fdopen(ends[0], "rb")};
  const File input{fdopen(ends[1], "wb")};
  File errors = file_in_memory();
  const pid_t child = output && input && errors ? spawn(words, input.get(), errors.get()) : 0;
  return child != 0 ? std::make_unique<Child>(child, std::move(output), std::move(errors))
                    : nullptr;
}

bool is_on_path(const std::string& program) {
  const char* path = std::getenv("PATH");  // NOLINT(concurrency-mt-unsafe)
  std::istringstream folders(path != nullptr ? path : "/bin:/usr/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (access((std::filesystem::path(folder) / program).c_str(), X_OK) == 0) {
      return true;
    }
  }
  return false;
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

}  // namespace beatd::platform
