#include <spdlog/spdlog.h>

#include <map>

#include "beatd/wire/convert.hpp"
#include "beatd/words/topics.hpp"
#include "cli/script.hpp"
#include "cli/subcommands.hpp"
#include "input/files.hpp"
#include "media/wav_writer.hpp"
#include "runtime/virtual_device.hpp"

namespace beatd::cli {
namespace {

/// A render with no stated length must end within this long.
constexpr std::chrono::hours kLongestWholeRender{24};

/// Tells `on_error` of a failure, and logs any warnings.
Engine::Done report_to(std::function<void(const Error&)> on_error) {
  return [on_error = std::move(on_error)](const Outcome& outcome) {
    if (const auto* error = std::get_if<Error>(&outcome)) {
      on_error(*error);
    } else {
      std::ranges::for_each(std::get<Receipt>(outcome).warnings,
                            [](auto& each) { spdlog::warn(each); });
    }
  };
}

/// Just past the last events of the music, as far as its lengths are known so far.
Frame end_of_music(const VirtualDevice& device, SampleRate rate) {
  const auto end = device.conductor().end_of_music(Frame{rate.frames(kLongestWholeRender)});
  return end ? *end + 1 : throw Error("say how much to render with --seconds");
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
      give(line, device);
    }
    device.run_to(end);
    if (failure_) {
      throw Error(*failure_);
    }
  }

 private:
  void give(const ScriptLine& line, VirtualDevice& device) {
    if (line.command.has_click()) {
      device.engine().set_click(line.command.click());
    } else if (line.command.has_latency_ns()) {
      fail(line, Error("a render has no latency to set"));
    } else {
      device.submit(line.command,
                    report_to([this, &line](const Error& error) { fail(line, error); }));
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
  const words::TopicFilter filter(options.topics);
  ScriptRunner script(options.script);
  std::optional<WavWriter> wav;
  VirtualDevice device({rate, config.device.block > 0 ? config.device.block : 512, config.declick},
                       {.on_audio =
                            [&](Frame /*first*/, std::span<const float> stereo) {
                              if (wav) {
                                wav->write(stereo);
                              }
                            },
                        .on_event =
                            [&](const Feeds::Message& message) {
                              if (filter.wants(message.event.topic())) {
                                fmt::print("{}\n", wire::to_json(message.event));
                              }
                            },
                        .on_warning = [](const std::string& warning) { spdlog::warn(warning); }});
  for (const std::string& prefix : filter.prefixes()) {
    device.subscribe(prefix);
  }
  device.engine().set_click(music.click);

  // The music is loaded before any file is written.
  std::optional<Error> failure;
  device.submit(music.load.value(), report_to([&](const Error& error) { failure = error; }));
  device.take_commands();
  if (failure || (!options.seconds && !options.script.empty())) {
    throw failure.value_or(Error("say how much to render with --seconds"));
  }
  Frame end =
      options.seconds ? Frame{rate.frames(Seconds{*options.seconds})} : end_of_music(device, rate);
  if (!options.out.empty()) {
    refuse_to_overwrite_input(options.out, music.load->load(), options.script);
    for (const ScriptLine& line : script.lines()) {
      refuse_to_overwrite_input(options.out, line.command.load(), {});
    }
    if (LazyAudio::in_use(options.out)) {
      throw file_error(options.out, "--out would overwrite this input");
    }
    wav.emplace(options.out, rate, end.index);
  }
  // Decoding may show that a song is longer or shorter than it said.
  while (!options.seconds && device.now() + rate.frames(kPlanReach) < end) {
    device.run_to(
        std::min(end - rate.frames(kPlanReach),
                 device.now() + std::max((end - device.now()) / 2, rate.frames(kPlanReach))));
    end = end_of_music(device, rate);
  }
  script.run(device, rate, end);
}

}  // namespace beatd::cli
