// Mixing many stems, and planning in a large show.
#include <fmt/core.h>

#include <random>

#include "runtime/engine.hpp"
#include "support/music.hpp"

namespace beatd::test {
namespace {

using Clock = std::chrono::steady_clock;

float noise(FrameCount frame) { return static_cast<float>(frame * 7919 % 2001 - 1000) / 40'000; }

void print_spread(std::string_view title, std::vector<double> values, std::string_view unit) {
  std::ranges::sort(values);
  fmt::print("{}: p50 {:.1f}, p99 {:.1f}{}\n", title, values[values.size() / 2],
             values[values.size() * 99 / 100], unit);
}

void time_stems(int count) {
  auto segment = std::make_shared<Segment>(*song(score_at(120), 4'800'000, noise));
  while (std::ssize(segment->stems) < count) {
    segment->stems.push_back({std::to_string(segment->stems.size()),
                              std::make_shared<Synthetic>(SampleRate{}, 4'800'000, noise)});
  }
  Renderer renderer;
  Engine engine(renderer, {}, {});
  engine.submit({.steps = {{action::Load{show_of(segment)}}, {action::Speed{1.1}}}},
                [](auto& /*outcome*/) {});
  std::vector<float> block(512);
  std::vector<double> percent;
  for (int turn = 0; turn < 4000; ++turn) {
    engine.propose();
    const auto start = Clock::now();
    renderer.render(block, {});
    percent.push_back(100 * to_seconds(Clock::now() - start) / (256.0 / 48'000));
    engine.collect();
  }
  print_spread(fmt::format("{} stereo stems at speed 1.1", count), percent,
               "% of a 256-frame period");
}

void time_planning(int segments) {
  auto show = std::make_shared<Show>();
  show->rules.front().notice = std::chrono::milliseconds{900};
  for (int index = 0; index < segments; ++index) {
    std::vector<Cue> cues(500);
    for (int at = 0; at < 500; ++at) {
      cues[static_cast<std::size_t>(at)] = cue("attack", at * 0.016);
    }
    const std::string name = fmt::format("s{}", index);
    auto segment =
        std::make_shared<Segment>(*song(score_at(90 + index % 70, cues), 432'000, noise));
    segment->name = name;
    segment->entry = std::chrono::milliseconds{500};
    segment->exit = std::chrono::seconds{8};
    segment->loop = Region{segment->entry, kForever};
    show->add(std::shared_ptr<const Segment>(segment));
    show->rules.push_back(show->rules.front());
    show->rules.back().to = name;
    show->rules.back().fade_out.beats = 2;
  }
  Conductor conductor({}, 240);
  conductor.submit({.steps = {{action::Load{show}}}});
  std::mt19937 random(1);
  std::vector<double> microseconds;
  for (int turn = 0; turn < 3000; ++turn) {
    const Order order{.steps = {{action::State{
                          {fmt::format("s{}", random() % static_cast<unsigned>(segments))}}}}};
    const auto start = Clock::now();
    conductor.advance(conductor.now() + static_cast<FrameCount>(random() % 200'000));
    conductor.submit(order);
    conductor.plan();
    microseconds.push_back(to_seconds(Clock::now() - start) * 1e6);
  }
  print_spread(fmt::format("a state among {} segments and {} cues", segments, segments * 500),
               microseconds, " µs to plan");
}

}  // namespace
}  // namespace beatd::test

int main() {  // NOLINT(bugprone-exception-escape)
  beatd::test::time_stems(32);
  beatd::test::time_planning(200);
  beatd::test::time_planning(2000);
}
