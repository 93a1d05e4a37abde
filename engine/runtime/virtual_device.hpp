#pragma once

#include "beatd/dispatcher.hpp"
#include "runtime/engine.hpp"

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
    /// `watch` counts the calls of watch() from 0.
    std::function<void(std::size_t watch, const Dispatch&)> on_event{};
    std::function<void(const std::string&)> on_warning{};
  };

  VirtualDevice(Options options, Listener listener);

  void watch(Selector selector, Lead lead = {});
  /// The job is taken at the next frame to be rendered.
  void submit(Job job) { engine_.submit(std::move(job)); }
  void set_click(bool on) { engine_.set_click(on); }
  /// Renders up to a frame, and sends the events that fall due before it.
  void run_to(Frame end);

  [[nodiscard]] Frame now() const { return renderer_.next_frame(); }
  [[nodiscard]] const Timeline& timeline() const { return timeline_; }
  [[nodiscard]] Repertoires repertoires() const { return engine_.repertoires(); }
  [[nodiscard]] const Conductor& conductor() const { return engine_.conductor(); }
  [[nodiscard]] std::uint64_t starved_blocks() const { return renderer_.starved_blocks(); }

 private:
  void dispatch(DaemonTime now);

  Renderer renderer_;
  Options options_;
  Listener listener_;
  Timeline timeline_;
  Engine engine_;
  std::vector<Dispatcher> dispatchers_;
  std::set<std::string> wanted_;
  std::vector<float> stereo_;
};

}  // namespace beatd
