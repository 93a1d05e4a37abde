// libFuzzer's entry, for the target that $BEATD_FUZZ_TARGET names.
#include <cstdlib>

#include "fuzz/targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const char* const name = std::getenv("BEATD_FUZZ_TARGET");  // NOLINT(*-mt-unsafe)
  static const auto target = beatd::test::fuzz_targets().at(name != nullptr ? name : "table");
  try {
    target({data, size});
  } catch (const beatd::Error&) {  // Ignored: a refusal is a right answer.
  }
  return 0;
}
