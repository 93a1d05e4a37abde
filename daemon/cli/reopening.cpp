#include "cli/reopening.hpp"

#include <fmt/core.h>

#include <random>
#include <thread>

#include "beatd/words/text.hpp"
#include "input/files.hpp"

namespace beatd::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto kProbeEvery = 500ms;
constexpr auto kProbePatience = 5s;
/// A sound server that had only paused calls the old stream again within this long.
constexpr auto kLastChance = 300ms;

}  // namespace

v1::Handover take_handover(const std::string& file) {
  v1::Handover handover;
  if (!handover.ParseFromString(read_bytes(file)) || handover.settings().empty()) {
    throw file_error(file, "it is not a handover");
  }
  std::filesystem::remove(file);
  return handover;
}

void restart_with(const v1::Handover& handover, std::vector<std::string> arguments) {
  std::random_device random;
  std::error_code failure;
  const auto file = std::filesystem::temp_directory_path(failure) /
                    fmt::format("beatd-handover-{:08x}{:08x}", random(), random());
  failure = platform::write_new_private_file(file, handover.SerializeAsString());
  if (!failure) {
    arguments.insert(arguments.begin(),
                     {platform::own_program(), std::string(kHandoverOption), file.string()});
    failure = platform::become(arguments);
  }
  std::error_code ignored;
  std::filesystem::remove(file, ignored);
  throw Error("cannot start again to reopen the device: " + words::lower(failure.message()));
}

void probe_device(const DeviceRequest& request) {
  // It never closes the device, since that is where PortAudio hangs.
  platform::end_with_parent();
  std::thread([] {
    std::this_thread::sleep_for(kProbePatience);
    std::_Exit(EXIT_FAILURE);
  }).detach();
  try {
    const platform::QuietStderr quiet;
    Renderer renderer;
    const auto device = open_device(request, renderer);
    device->start();
    while (renderer.next_frame().index < device->info().rate.frames(100ms)) {
      std::this_thread::sleep_for(5ms);
    }
    std::_Exit(EXIT_SUCCESS);
  } catch (const Error&) {
    std::_Exit(EXIT_FAILURE);
  }
}

bool DeviceWatch::can_reopen(bool device_running) {
  const DaemonTime now = daemon_now();
  std::erase_if(probes_, [&](std::future<int>& probe) {
    const bool ended = probe.wait_for(0s) == std::future_status::ready;
    if (ended && probe.get() == EXIT_SUCCESS && !found_at_) {
      found_at_ = now;
    }
    return ended;
  });
  if (device_running || request_.name == "null") {
    found_at_.reset();
    next_probe_ = now + kProbeEvery;
  } else if (found_at_ && now - *found_at_ >= kLastChance) {
    found_at_.reset();
    next_probe_ = now + kProbePatience;  // Should the restart fail.
    return true;
  } else if (!found_at_ && now >= next_probe_ + std::ssize(probes_) * kProbeEvery) {
    next_probe_ = now + kProbeEvery;
    std::vector<std::string> words{platform::own_program(), "probe", "--device", request_.name};
    for (const auto& [option, value] :
         {std::pair{"--rate", request_.rate}, {"--block", request_.block}}) {
      if (value > 0) {
        words.insert(words.end(), {option, std::to_string(value)});
      }
    }
    std::packaged_task<int()> probe([words] { return platform::run_program(words); });
    probes_.push_back(probe.get_future());
    std::thread(std::move(probe)).detach();  // So that the exit does not wait for it.
  }
  return false;
}

}  // namespace beatd::cli
