#include <fmt/core.h>

#include <thread>

#include "actions.hpp"
#include "beatd/platform.hpp"
#include "beatd/wire/convert.hpp"
#include "beatd/wire/display.hpp"
#include "beatd/words/text.hpp"

namespace beatd::ctl {
namespace {

using namespace std::chrono_literals;

constexpr int kMeterWidth = 32;
constexpr std::size_t kCuesShown = 8;

std::string meter_bar(double part) {
  std::string bar;
  for (int cell = 0; cell < kMeterWidth; ++cell) {
    bar += cell < part * kMeterWidth ? "█" : "░";
  }
  return bar;
}

std::string clock_health(const Health& health) {
  return fmt::format("{}  sync ±{:.0f} µs  skew {:+.1f} ppm  latency {:.1f} ms  {} dropouts",
                     health.connection == Connection::following ? "following" : "COASTING",
                     to_seconds(health.clock_uncertainty) * 1e6, health.clock_skew_ppm,
                     to_seconds(health.output_latency) * 1e3, health.dropouts);
}

std::vector<std::string> screen(const Client& client, const Options& options) {
  const Health health = client.health();
  const auto position = client.position(options.player);
  if (!position) {
    return {health.connection == Connection::none
                ? "waiting for a daemon, or for its audio device, at " + options.endpoint
                : "there is no player named " + words::printable(options.player)};
  }
  const v1::Position shown = wire::to_proto(*position);
  std::vector<std::string> lines{wire::describe(shown), ""};
  if (position->bpm > 0) {
    lines.push_back("beat   " + wire::beat_lamps(shown));
    lines.push_back("phase  " + meter_bar(position->beat_phase));
    lines.emplace_back();
  }
  lines.push_back("clock  " + clock_health(health));
  lines.emplace_back();
  const std::string topic = "cue/" + options.player + "/";
  const std::size_t limit = lines.size() + kCuesShown;
  for (const Event& span : client.active_spans(topic)) {
    lines.push_back(fmt::format("   now  {}  {}", meter_bar(1), words::printable(span.name)));
  }
  for (const Event& cue : client.upcoming(topic, 8s)) {
    const double left = std::max(0.0, to_seconds(cue.local_time - client.now()));
    lines.push_back(
        fmt::format("{:5.2f}s  {}  {}", left, meter_bar(1 - left / 8), words::printable(cue.name)));
  }
  lines.resize(std::min(lines.size(), limit));
  return lines;
}

}  // namespace

void monitor(const Options& options) {
  const Client client({.endpoint = options.endpoint, .offsets = options.offsets});
  if (!platform::is_terminal(stdout)) {
    throw Error("monitor needs a terminal; for a pipe or a file use `beatctl watch`");
  }
  platform::catch_stop_signals();
  const platform::RawKeyboard keyboard;
  fmt::print("\x1b[?1049h\x1b[?25l\x1b[?7l");  // The alternate screen, no cursor, no wrapping.
  for (int key = 0; key != 'q' && !platform::stop_requested();) {
    // Rows are addressed, so that a short terminal loses the last lines instead of scrolling.
    std::string frame;
    int row = 0;
    for (const std::string& line : screen(client, options)) {
      frame += fmt::format("\x1b[{}H{}\x1b[K", ++row, line);
    }
    fmt::print("{}\x1b[J\x1b[{}Hq quits\x1b[K", frame, row + 2);
    static_cast<void>(std::fflush(stdout));
    key = platform::RawKeyboard::read(16ms);
    if (key == EOF) {
      std::this_thread::sleep_for(16ms);
    }
  }
  fmt::print("\x1b[?7h\x1b[?25h\x1b[?1049l");
}

}  // namespace beatd::ctl
