#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <thread>

#include "beatd/platform.hpp"

namespace beatd::platform {
namespace {

constexpr rlim_t kLongestSpinMicroseconds = 50'000;
/// Longer than the spin of wait_precisely().
constexpr std::uint64_t kShortTurnNanoseconds = 500'000;

/// The kernel's sched_attr, which older C libraries do not declare.
struct SchedulingAttributes {
  std::uint32_t size = sizeof(SchedulingAttributes);
  std::uint32_t policy = SCHED_OTHER;
  std::uint64_t flags = 0;
  std::int32_t nice = 0;
  std::uint32_t priority = 0;
  std::uint64_t runtime = 0;
  std::uint64_t deadline = 0;
  std::uint64_t period = 0;
};

void limit_spinning() {
  rlimit limit{};
  getrlimit(RLIMIT_RTTIME, &limit);
  limit.rlim_cur = std::min(kLongestSpinMicroseconds, limit.rlim_max);
  setrlimit(RLIMIT_RTTIME, &limit);
}

/// Linux signals the thread that has spun, and adds a second to the limit.
extern "C" void demote_this_thread(int /*signal*/) {
  const int interrupted_errno = errno;
  const sched_param ordinary{};
  sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &ordinary);
  limit_spinning();
  errno = interrupted_errno;
}

}  // namespace

bool make_thread_punctual(Urgency urgency, ThreadId thread) {
  if (thread == kThisThread) {
    prctl(PR_SET_TIMERSLACK, 1UL);
  }
  const auto id = static_cast<pid_t>(thread);
  sched_param priority{};
  if (sched_getparam(id, &priority) == 0 && priority.sched_priority >= static_cast<int>(urgency)) {
    return true;
  }
  priority.sched_priority = static_cast<int>(urgency);
  if (sched_setscheduler(id, SCHED_FIFO | SCHED_RESET_ON_FORK, &priority) == 0) {
    return true;
  }
  // Since Linux 6.12, any thread may ask for short turns, and then gets them sooner.
  SchedulingAttributes attributes;
  if (syscall(SYS_sched_getattr, id, &attributes, sizeof attributes, 0) == 0 &&
      attributes.policy == SCHED_OTHER) {
    attributes.runtime = kShortTurnNanoseconds;
    syscall(SYS_sched_setattr, id, &attributes, 0);
  }
  return false;
}

void name_this_thread(const char* name) { prctl(PR_SET_NAME, name); }

std::vector<std::pair<ThreadId, std::string>> named_threads() {
  std::vector<std::pair<ThreadId, std::string>> threads;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
    if (std::string name; std::getline(std::ifstream(entry.path() / "comm"), name)) {
      threads.emplace_back(std::stoll(entry.path().filename()), std::move(name));
    }
  }
  return threads;
}

void demote_threads_that_spin() {
  static_cast<void>(std::signal(SIGXCPU, demote_this_thread));
  limit_spinning();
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
  const bool is_locked = mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT) == 0;
  if (!is_locked) {
    // A JACK client must lock a few pages for each other client, or be refused by the server.
    setrlimit(RLIMIT_MEMLOCK, &limit);
  }
  return is_locked;
}

}  // namespace beatd::platform
