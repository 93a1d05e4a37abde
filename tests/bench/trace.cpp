// Loops a song on a device, and prints what each callback saw: its first frame, its frames, when
// it woke and its lead in nanoseconds, and its underflow flag. The song starts at frame 0.
// Usage: bench_trace SONG SECONDS [DEVICE]
#include <fmt/core.h>

#include "devices/device.hpp"
#include "runtime/engine_thread.hpp"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  using namespace beatd;
  if (argc < 3) {
    return EXIT_FAILURE;
  }
  Renderer renderer;
  auto device = start_device({argc > 3 ? argv[3] : ""});
  Engine engine(renderer, {device->info().rate}, {});
  v1::Command load;
  load.mutable_load()->set_path(argv[1]);
  load.mutable_load()->set_bpm(120);
  load.mutable_load()->mutable_loop();
  engine.submit(load, ClockMap::ideal(device->info().rate), {}, [](const Outcome& /*outcome*/) {});
  engine.propose();
  const EngineThread thread(engine, renderer, [] { return true; });
  device->connect(&renderer);
  for (const DaemonTime end = daemon_now() + nanoseconds(std::stod(argv[2])); daemon_now() < end;) {
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
    while (const auto report = renderer.take_report()) {
      fmt::print("{} {} {} {} {:d}\n", report->first.index, report->frames,
                 report->woke_at.time_since_epoch().count(), report->dac_lead.count(),
                 report->underflow);
    }
  }
  device.reset();
}
