#include <spdlog/spdlog.h>

#include <map>

#include "beatd/wire/commands.hpp"
#include "beatd/wire/convert.hpp"
#include "beatd/words/topics.hpp"
#include "cli/rendered_file.hpp"
#include "cli/script.hpp"
#include "cli/subcommands.hpp"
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

/// Like a daemon, a render goes on after a command that fails. It fails at the end.
class ScriptRunner {
 public:
  explicit ScriptRunner(std::string path)
      : path_(std::move(path)), lines_(path_.empty() ? decltype(lines_){} : read_script(path_)) {}

  [[nodiscard]] const std::optional<std::string>& failure() const { return failure_; }

  /// Also for the lines that the render does not reach.
  void refuse_to_read_the_output() {
    for (ScriptLine& line : lines_) {
      wire::for_each_path(line.command, [](std::string& path) { ReservedOutput::check(path); });
    }
  }

  void run(VirtualDevice& device, SampleRate rate, Frame end) {
    for (const ScriptLine& line : lines_) {
      const Frame frame{rate.frames(Seconds{line.seconds})};
      if (frame > end && !line.command.has_quit()) {
        spdlog::warn(file_error(path_, "the render ends before this line", line.line).what());
      }
      if (frame >= end || line.command.has_quit()) {
        end = std::min(end, frame);
        break;
      }
      device.run_to(frame);
      give(line, device);
    }
    device.run_to(end);
  }

 private:
  void give(const ScriptLine& line, VirtualDevice& device) {
    if (line.command.has_click()) {
      device.engine().set_click(line.command.click());
    } else if (is_daemon_command(line.command)) {
      fail(line, Error("a render has no latency or device to set"));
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
  std::optional<RenderedFile> wav;
  if (!options.out.empty()) {
    wav.emplace(options.out);
  }
  ScriptRunner script(options.script);
  script.refuse_to_read_the_output();
  std::optional<std::string> silence;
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
                        .on_warning = [](const std::string& warning) { spdlog::warn(warning); },
                        .on_silences =
                            [&](const SilenceCauses& causes) {
                              if (!silence && !causes.empty()) {
                                silence = "some of the music is missing: " + causes.begin()->second;
                              }
                            }});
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
  if (wav) {
    wav->begin(rate, end.index);
  }
  // Decoding may show that a song is longer or shorter than it said.
  while (!options.seconds && device.now() + rate.frames(kPlanReach) < end) {
    device.run_to(
        std::min(end - rate.frames(kPlanReach),
                 device.now() + std::max((end - device.now()) / 2, rate.frames(kPlanReach))));
    end = end_of_music(device, rate);
  }
  script.run(device, rate, end);
  if (wav) {
    wav->keep();
  }
  if (const auto fault = script.failure() ? script.failure() : silence) {
    throw Error(*fault);
  }
}

}  // namespace beatd::cli
