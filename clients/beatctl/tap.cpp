#include <fmt/core.h>

#include <thread>

#include "actions.hpp"
#include "beatd/platform.hpp"
#include "beatd/wire/convert.hpp"
#include "beatd/words/text.hpp"

namespace beatd::ctl {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kCalibrationTaps = 16;

/// Judges each key until `count` have been judged, or q or the end of the input comes.
void for_each_tap(const Options& options, std::size_t count,
                  const std::function<void(const Judgement&)>& visit) {
  const std::string topic = options.topics.empty() ? "beat/main/" : options.topics.front();
  const Client client({.endpoint = options.endpoint, .offsets = options.offsets});
  for (const ClientTime limit = client.now() + 2s; !client.judge(client.now(), topic);) {
    if (client.now() > limit) {
      throw Error(client.health().connection == Connection::none
                      ? "no daemon answers at " + options.endpoint
                      : "nothing is playing on " + words::printable(topic) + " to tap along with");
    }
    std::this_thread::sleep_for(10ms);
  }
  platform::catch_stop_signals();
  const platform::RawKeyboard keyboard;
  fmt::print(stderr, "Tap the space bar with the music; q ends.\n");
  for (std::size_t taps = 0; (count == 0 || taps < count) && !platform::stop_requested();) {
    const int key = platform::RawKeyboard::read(100ms);
    const ClientTime pressed_at = client.now();
    // An arrow or an accented letter is several bytes, but one tap.
    while ((key == 0x1B || key >= 0x80) && platform::RawKeyboard::read(1ms) > 0) {
    }
    if (key == EOF || key == 'q') {
      return;
    }
    if (const auto judgement = key != 0 ? client.judge(pressed_at, topic) : std::nullopt) {
      visit(*judgement);
      ++taps;
    }
  }
}

/// A scale from 150 ms early to 150 ms late, with a mark on it.
std::string error_scale(double error_ms) {
  std::string marked = "early ";
  const long mark = std::clamp(std::lround(error_ms / 10), -15L, 15L);
  for (long cell = -15; cell <= 15; ++cell) {
    marked += cell == mark ? "●" : cell == 0 ? "|" : "·";
  }
  return marked + " late";
}

}  // namespace

void tap(const Options& options) {
  std::size_t hits = 0;
  std::size_t taps = 0;
  for_each_tap(options, options.count, [&](const Judgement& judgement) {
    hits += judgement.hit ? 1 : 0;
    ++taps;
    print_line(options.json ? wire::to_json(wire::to_proto(judgement))
                            : fmt::format("{:<8} {:+7.1f} ms  {}", judgement.window,
                                          judgement.error_ms(), error_scale(judgement.error_ms())));
  });
  fmt::print(stderr, "{} of {} taps hit\n", hits, taps);
}

void calibrate_taps(const Options& options) {
  const std::size_t wanted = options.count > 0 ? options.count : kCalibrationTaps;
  std::vector<Nanoseconds> errors;
  // The errors are not shown, or the player would correct for them.
  for_each_tap(options, wanted, [&](const Judgement& judgement) {
    errors.push_back(judgement.error);
    fmt::print(stderr, "{} of {}{}", errors.size(), wanted, errors.size() < wanted ? '\r' : '\n');
  });
  const Calibration result = calibrate(errors);
  const double offset_ms = to_seconds(result.offset + options.offsets.input) * 1000;
  const double spread_ms = to_seconds(result.spread) * 1000;
  print_line(options.json
                 ? fmt::format(R"({{"input_offset_ms":{:.1f},"spread_ms":{:.1f},"taps_used":{}}})",
                               offset_ms, spread_ms, result.taps_used)
                 : fmt::format("input offset {0:.0f}ms (spread {1:.0f} ms over {2} taps)\n"
                               "Check it with: beatctl tap --input-offset={0:.0f}ms",
                               offset_ms, spread_ms, result.taps_used));
}

}  // namespace beatd::ctl
