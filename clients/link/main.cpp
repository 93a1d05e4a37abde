// Leads an Ableton Link session with beatd's tempo and phase.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <ableton/Link.hpp>

#include "beatd/client.hpp"
#include "beatd/platform.hpp"
#include "beatd/words/text.hpp"

namespace beatd {
namespace {

using namespace std::chrono_literals;

/// Link knows no meter. Its beat is a quarter note, and its quantum a bar.
struct LinkPlace {
  double bpm = 0;
  double beat = 0;
  double quantum = 0;
};

LinkPlace link_place(const Position& position) {
  const Meter meter = words::parse_meter(position.meter);
  const double in_bar = std::lerp(meter.beat_offset(position.beat_in_bar - 1),
                                  meter.beat_offset(position.beat_in_bar), position.beat_phase);
  // Link takes 20 to 999 BPM. Beyond that it follows at double or half time.
  const double bpm = position.heard_bpm;
  const double scale = std::exp2(bpm < 20 ? std::ceil(std::log2(20 / bpm))
                                          : std::min(0.0, std::floor(std::log2(999 / bpm))));
  return {bpm * scale,
          (static_cast<double>(position.bar - 1) * meter.bar_length() + in_bar) * scale,
          meter.bar_length() * scale};
}

/// Changes the session only where it has strayed, whether the music moved or a peer did.
void lead(ableton::Link& link, const Client& client, const std::string& player,
          Nanoseconds offset) {
  constexpr double kTolerance = 50e-6;  // Seconds.
  // Link's clock is not ours, and drifts from it, so the two are read together each time.
  const ClientTime now = client.now();
  const auto link_now = link.clock().micros();
  if (client.now() - now > 20us) {
    return;
  }
  const auto position = client.position_at(now - offset, player);
  const bool playing = position && position->state == PlayState::playing && position->bpm > 0;
  auto session = link.captureAppSessionState();
  bool changed = session.isPlaying() != playing;
  if (changed) {
    session.setIsPlaying(playing, link_now);
  }
  if (playing) {
    const LinkPlace place = link_place(*position);
    const double stray =
        std::remainder(session.phaseAtTime(link_now, place.quantum) - place.beat, place.quantum);
    if (std::abs(session.tempo() / place.bpm - 1) > 2e-5 ||
        std::abs(stray) * 60 / place.bpm > kTolerance) {
      session.setTempo(place.bpm, link_now);
      session.forceBeatAtTime(place.beat, link_now, place.quantum);
      changed = true;
    }
  }
  if (changed) {
    link.commitAppSessionState(session);
  }
}

int run(int argc, char** argv) {
  CLI::App app(
      "Leads an Ableton Link session, on every network of this machine, with beatd's tempo and "
      "phase.",
      "beatlink");
  app.set_version_flag("--version", "beatlink " BEATD_VERSION);
  ClientOptions options;
  std::string player = "main";
  std::string offset_text = "0";
  bool start_stop = false;
  app.add_option("--endpoint", options.endpoint,
                 "The daemon's control endpoint; $BEATD_ENDPOINT or tcp://127.0.0.1:17441");
  app.add_option("--player", player, "A player other than main");
  app.add_option("--offset", offset_text, "Put Link's beat this much later; negative for earlier")
      ->type_name("TIME");
  app.add_flag("--start-stop", start_stop, "Also start and stop the peers that ask for it");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& success) {
    return app.exit(success);
  }
  const Nanoseconds offset = nanoseconds(words::parse_seconds(offset_text));
  if (std::chrono::abs(offset) > 2s) {
    throw Error("an offset must be within 2s either way");
  }
  const Client client(options);
  ableton::Link link(120);
  link.enableStartStopSync(start_stop);
  link.enable(true);
  platform::catch_stop_signals();
  for (std::string told; !platform::stop_requested(); std::this_thread::sleep_for(10ms)) {
    const bool connected = client.health().connection != Connection::none;
    if (connected || link.captureAppSessionState().isPlaying()) {
      lead(link, client, player, offset);
    }
    const std::string state = fmt::format(
        "{}, {} peers", connected ? "leading" : "waiting for a daemon", link.numPeers());
    if (std::exchange(told, state) != state) {
      fmt::print(stderr, "beatlink: {}\n", state);
    }
  }
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace beatd

int main(int argc, char** argv) {
  try {
    return beatd::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "beatlink: error: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
