// A game loop in miniature: it flashes on the beat, and winds up each attack so that the blow
// lands on its cue. Run it beside scripts/demo.
#include <beatd/client.hpp>
#include <iostream>
#include <thread>

using namespace std::chrono_literals;

int main() {
  beatd::Client music;

  const auto pulse = music.on("beat/main/", [](const beatd::Event& beat) {
    std::cout << "beat " << beat.position.beat_in_bar << std::endl;
  });
  const auto attack = music.on(
      "cue/main/",
      {.lead = 350ms,
       .on_cancel = [](const beatd::Event& cue) { std::cout << cue.name << " is called off\n"; }},
      [&](const beatd::Event& cue) {
        std::cout << "wind up: " << cue.name << " lands in " << (cue.local_time - music.now()) / 1ms
                  << " ms" << std::endl;
      });

  for (int frame = 0; frame < 60 * 20; ++frame) {
    music.poll();
    std::this_thread::sleep_for(16ms);
  }
}
