#include <spdlog/spdlog.h>

#include <map>

#include "beatd/wire/convert.hpp"
#include "beatd/words/topics.hpp"
#include "cli/script.hpp"
#include "cli/subcommands.hpp"
#include "input/files.hpp"
#include "media/wav_writer.hpp"
#include "runtime/orders.hpp"
#include "runtime/virtual_device.hpp"

namespace beatd::cli {
namespace {

/// Prints the events that a subscriber to some topics would get, as JSON lines.
class EventPrinter {
 public:
  explicit EventPrinter(const std::vector<std::string>& topics) : filter_(topics) {}

  void attach(VirtualDevice& device) const {
    for (const words::Topic& feed : filter_.feeds()) {
      device.watch(feed.selector, feed.lead);
    }
  }

  void print(std::size_t feed, const Dispatch& dispatch) {
    const auto topic = filter_.topic_if_wanted(feed, dispatch.event);
    if (!topic) {
      return;
    }
    v1::Event event = wire::to_proto(dispatch.event, *topic);
    event.set_run_id("render");
    event.set_sequence(++sequences_[*topic]);
    event.set_sent_at_ns(wire::to_ns(dispatch.due));
    fmt::print("{}\n", wire::to_json(event));
  }

 private:
  words::TopicFilter filter_;
  std::map<std::string, std::uint64_t> sequences_;
};

Order prepare_order(const v1::Command& command, const VirtualDevice& device) {
  Prepared prepared =
      prepare(command, device.timeline().clock, Decoding::to_the_end, device.repertoires());
  for (const std::string& warning : prepared.warnings) {
    spdlog::warn(warning);
  }
  return std::move(prepared.order);
}

FrameCount length_to_render(const RenderOptions& options, const Order& first, SampleRate rate) {
  if (options.seconds) {
    return rate.frames(Seconds{*options.seconds});
  }
  const auto& load = std::get<action::Load>(first.steps.at(0).action);
  if (load.show || load.segment->length == kForever || load.loop.on || load.paused ||
      !options.script.empty()) {
    throw Error("say how much to render with --seconds");
  }
  return rate.frames(load.segment->length) + 1;
}

void refuse_to_overwrite_input(const std::string& out, const v1::Load& load,
                               const std::string& script) {
  std::vector<std::string> inputs(load.maps().begin(), load.maps().end());
  inputs.insert(inputs.end(), {load.path(), script});
  inputs.insert(inputs.end(), load.more_paths().begin(), load.more_paths().end());
  for (const std::string& input : inputs) {
    if (std::error_code missing; std::filesystem::equivalent(out, input, missing)) {
      throw file_error(out, "--out would overwrite this input");
    }
  }
}

/// Like a daemon, a render goes on after a command that fails. It fails at the end.
class ScriptRunner {
 public:
  explicit ScriptRunner(std::string path)
      : path_(std::move(path)), lines_(path_.empty() ? decltype(lines_){} : read_script(path_)) {}

  [[nodiscard]] const std::vector<ScriptLine>& lines() const { return lines_; }

  void run(VirtualDevice& device, SampleRate rate, Frame end) {
    for (const ScriptLine& line : lines_) {
      const Frame frame{rate.frames(Seconds{line.seconds})};
      if (frame >= end || line.command.has_quit()) {
        end = std::min(end, frame);
        break;
      }
      device.run_to(frame);
      try {
        give(line, device);
      } catch (const Error& error) {
        fail(line, error);
      }
    }
    device.run_to(end);
    if (failure_) {
      throw Error(*failure_);
    }
  }

 private:
  void give(const ScriptLine& line, VirtualDevice& device) {
    if (line.command.has_click()) {
      device.set_click(line.command.click());
    } else if (line.command.has_latency_ns()) {
      throw Error("a render has no latency to set");
    } else {
      device.submit({prepare_order(line.command, device), [this, &line](const Outcome& outcome) {
                       if (const auto* error = std::get_if<Error>(&outcome)) {
                         fail(line, *error);
                       }
                     }});
    }
  }

  void fail(const ScriptLine& line, const Error& error) {
    if (failure_) {
      spdlog::error(*failure_);
    }
    failure_ = file_error(path_, error.what(), line.line).what();
  }

  std::string path_;
  std::vector<ScriptLine> lines_;
  std::optional<std::string> failure_;
};

}  // namespace

void render(const DaemonConfig& config, const PlayOptions& music, const RenderOptions& options) {
  const SampleRate rate{config.device.rate > 0 ? config.device.rate : 48'000};
  EventPrinter printer(options.topics);
  ScriptRunner script(options.script);
  std::optional<WavWriter> wav;
  VirtualDevice device(
      {rate, config.device.block > 0 ? config.device.block : 512, config.declick},
      {.on_audio =
           [&](Frame /*first*/, std::span<const float> stereo) {
             if (wav) {
               wav->write(stereo);
             }
           },
       .on_event = [&](std::size_t feed, const Dispatch& event) { printer.print(feed, event); },
       .on_warning = [](const std::string& warning) { spdlog::warn(warning); }});
  printer.attach(device);
  device.set_click(music.click);

  Order first = prepare_order(music.load.value(), device);
  Conductor(rate, 0).submit(first);  // Throws for a bad loop before any file is written.
  const FrameCount frames = length_to_render(options, first, rate);
  if (!options.out.empty()) {
    refuse_to_overwrite_input(options.out, music.load->load(), options.script);
    for (const ScriptLine& line : script.lines()) {
      refuse_to_overwrite_input(options.out, line.command.load(), {});
    }
    if (LazyAudio::in_use(options.out)) {
      throw file_error(options.out, "--out would overwrite this input");
    }
    wav.emplace(options.out, rate, frames);
  }
  device.submit({std::move(first), [](const Outcome& /*outcome*/) {}});
  script.run(device, rate, Frame{frames});
}

}  // namespace beatd::cli
