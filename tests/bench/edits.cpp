// All that the engine thread does for an edit among many cues: the plan, its audio and its message.

#include <fmt/core.h>

#include <random>

#include "beatd/wire/commands.hpp"
#include "runtime/engine.hpp"
#include "server/encoded_plan.hpp"
#include "support/music.hpp"

namespace beatd::test {
namespace {

using Clock = std::chrono::steady_clock;

void time_edits(int count) {
  std::vector<Cue> cues;
  cues.reserve(static_cast<std::size_t>(count));
  for (int index = 0; index < count; ++index) {
    cues.push_back(cue(fmt::format("cue{}", index % 50), 170.0 * index / count));
  }
  Renderer renderer;
  std::unique_ptr<EncodedPlan> encoded;
  Engine engine(renderer, {}, {.on_plan = [&](const auto& plan) {
                  encoded = std::make_unique<EncodedPlan>(*plan, encoded.get());
                }});
  engine.submit({.steps = {{action::Load{show_of(
                     song(score_at(120, std::move(cues)), 48'000LL * 175, frame_number))}}}},
                [](auto& /*outcome*/) {});

  std::vector<float> block(1024);
  std::mt19937 random(1);
  const auto add_cue = [&] { return fmt::format("add-cue new {}ms", random() % 170'000); };
  const auto milliseconds_for = [&](const std::vector<std::string>& words) {
    const auto start = Clock::now();
    engine.submit(wire::parse_command(words), ClockMap::ideal({}), {},
                  [](const Outcome& outcome) { static_cast<void>(std::get<Receipt>(outcome)); });
    engine.propose();
    renderer.render(block, {});
    engine.collect();
    return to_seconds(Clock::now() - start) * 1000;
  };
  milliseconds_for({"resume"});

  std::vector<double> times(1000);
  std::ranges::generate(times, [&] { return milliseconds_for(words::split_words(add_cue())); });
  std::ranges::sort(times);
  std::vector<std::string> batch(251, "batch");
  std::generate(batch.begin() + 1, batch.end(), add_cue);
  const double whole_batch = milliseconds_for(batch);
  fmt::print(
      "{} cues: a batch of 250 {:.1f} ms, removing a fiftieth {:.1f} ms, add-cue p50 {:.2f} ms, "
      "p99 {:.2f} ms\n",
      count, whole_batch, milliseconds_for({"remove-cue", "cue7"}), times[500], times[990]);
}

}  // namespace
}  // namespace beatd::test

int main() {  // NOLINT(bugprone-exception-escape)
  for (const int count : {100, 100'000, 1'000'000}) {
    beatd::test::time_edits(count);
  }
}
