#pragma once

#include "runtime/engine.hpp"
#include "runtime/feeds.hpp"

namespace beatd {

/// The live engine on a perfect device with no latency, run as fast as it will go.
class VirtualDevice {
 public:
  struct Options {
    SampleRate rate{};
    FrameCount block = 512;
    Nanoseconds declick = std::chrono::milliseconds{5};
  };
  struct Listener {
    std::function<void(Frame first, std::span<const float> stereo)> on_audio{};
    /// As on the daemon's socket, this gets all of each feed, and picks its own topics.
    std::function<void(Feeds::Message&)> on_event{};
    std::function<void(const std::string&)> on_warning = [](auto& /*warning*/) {};
    std::function<void(const SilenceCauses&)> on_silences = [](auto& /*causes*/) {};
  };

  VirtualDevice(Options options, Listener listener);

  /// Takes the start of a topic, as the daemon's socket does. Throws Error.
  void subscribe(const std::string& prefix);
  /// The command is taken at the next frame to be rendered.
  void submit(v1::Command command, Engine::Done done, const CommandContext& context = {}) {
    engine_.submit(std::move(command), timeline_.clock, context, std::move(done));
  }
  /// Answers the commands that have been submitted, without rendering anything.
  void take_commands();
  /// Renders up to a frame, and sends the events that fall due before it.
  void run_to(Frame end);

  Engine& engine() { return engine_; }
  [[nodiscard]] Frame now() const { return renderer_.next_frame(); }
  [[nodiscard]] const Timeline& timeline() const { return timeline_; }
  [[nodiscard]] const Conductor& conductor() const { return *engine_.conductor(); }
  [[nodiscard]] std::uint64_t starved_blocks() const { return renderer_.starved_blocks(); }

 private:
  void dispatch(DaemonTime now);

  Renderer renderer_;
  Options options_;
  Listener listener_;
  Timeline timeline_;
  Engine engine_;
  Feeds feeds_;
  std::vector<float> stereo_;
};

}  // namespace beatd
