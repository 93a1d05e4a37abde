// A program of its own, because it replaces the allocator and the locks of the whole process.
#include <dlfcn.h>
#include <pthread.h>

#include <mutex>

#include "support/any_command.hpp"
#include "support/stage.hpp"

namespace {

thread_local bool trapping = false;
thread_local int trapped = 0;

void note_call() { trapped += trapping ? 1 : 0; }

template <class Call>
int forbidden_calls_in(Call call) {
  trapped = 0;
  trapping = true;
  call();
  trapping = false;
  return trapped;
}

}  // namespace

// NOLINTBEGIN: the names and signatures are the C library's.
extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);
void __libc_free(void*);

void* malloc(std::size_t size) noexcept { return note_call(), __libc_malloc(size); }
void* calloc(std::size_t n, std::size_t size) noexcept {
  return note_call(), __libc_calloc(n, size);
}
void* realloc(void* old, std::size_t size) noexcept {
  return note_call(), __libc_realloc(old, size);
}
void* aligned_alloc(std::size_t to, std::size_t size) noexcept {
  return note_call(), __libc_memalign(to, size);
}
void free(void* memory) noexcept { note_call(), __libc_free(memory); }

#define TRAP(name, type)                                                    \
  int name(type* lock) noexcept {                                           \
    note_call();                                                            \
    return reinterpret_cast<int (*)(type*)>(dlsym(RTLD_NEXT, #name))(lock); \
  }
TRAP(pthread_mutex_lock, pthread_mutex_t)
TRAP(pthread_mutex_trylock, pthread_mutex_t)
TRAP(pthread_rwlock_rdlock, pthread_rwlock_t)
TRAP(pthread_rwlock_wrlock, pthread_rwlock_t)
TRAP(pthread_spin_lock, pthread_spinlock_t)
}
// NOLINTEND

namespace beatd::test {
namespace {

TEST(TheTrap, CatchesAllocationAndLocking) {
  static std::mutex mutex;
  static std::vector<int> numbers;
  EXPECT_GT(forbidden_calls_in([] { numbers.resize(1000); }), 0);
  EXPECT_GT(forbidden_calls_in([] { const std::scoped_lock lock(mutex); }), 0);
}

TEST(TheCallback, NeitherAllocatesNorFreesNorLocks) {
  const Music music;
  Renderer renderer;
  std::size_t most_overlays = 0;
  bool faded = false;
  Engine engine(renderer, {.declick = 5ms}, {.on_plan = [&](const auto& plan) {
                  const auto& overlays = plan->players[0].overlays;
                  most_overlays = std::max(most_overlays, overlays.size());
                  faded =
                      faded || std::ranges::count(overlays, Voice::Role::fade, &Voice::role) > 0;
                }});
  engine.set_click(true);
  const auto say = [&](const std::string& command) {
    engine.submit(parse(command), ClockMap::ideal({}), {}, [](const Outcome& /*outcome*/) {});
  };
  AnyCommand random(1, music);
  std::vector<float> block(1024);
  float loudest = 0;
  // More blocks than the report queue holds, and nobody reads it.
  for (int count = 0; count < 12'000; ++count) {
    if (count % 500 == 0) {
      say("load " + music.path("show.toml"));
      say("batch 'layer drums 0.5 --over 1s' 'stinger whoosh' 'stinger hit' 'state combat --fade "
          "1s'");
    } else if (count % 500 > 250 && count % 10 == 0) {
      say(random.next());
    }
    engine.propose();
    ASSERT_EQ(forbidden_calls_in([&] { renderer.render(block, {}); }), 0) << count;
    engine.collect();
    loudest = std::max(loudest, std::ranges::max(block));
  }
  EXPECT_GT(loudest, 0.9);
  EXPECT_GT(most_overlays, 3);
  EXPECT_TRUE(faded);
}

}  // namespace
}  // namespace beatd::test
