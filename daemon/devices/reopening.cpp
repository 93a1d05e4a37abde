#include "devices/reopening.hpp"

#include <fmt/core.h>

#include <thread>

#include "beatd/error.hpp"

namespace beatd {
namespace {

/// A child that meets a server as it starts can hang.
constexpr std::chrono::seconds kProbePatience{6};

[[noreturn]] void end_probe(int status, std::string_view text) {
  fmt::print("{}", text);
  static_cast<void>(std::fflush(stdout));
  std::_Exit(status);
}

std::string name_found_by_probe(const DeviceRequest& request) {
  std::vector<std::string> words{platform::own_program(), "probe"};
  if (!request.name.empty()) {
    words.push_back("--device=" + request.name);
  }
  if (request.exact) {
    words.emplace_back("--exact");
  }
  for (const auto& [option, value] :
       {std::pair{"--rate", request.rate}, {"--block", request.block}}) {
    if (value > 0) {
      words.insert(words.end(), {option, std::to_string(value)});
    }
  }
  std::string printed;
  if (platform::run_program(words, &printed) != EXIT_SUCCESS) {
    throw Error(printed.empty() ? "the device does not answer" : printed);
  }
  return printed;
}

std::shared_ptr<Device> try_to_start(DeviceRequest request, SampleRate rate) try {
  request.rate = rate.hertz;
  const std::shared_ptr<Device> device = start_device(request);
  return device->info().rate.hertz == rate.hertz ? device : nullptr;
} catch (const Error&) {
  return nullptr;  // The probe will tell why.
}

}  // namespace

Reopened reopen_device(const DeviceRequest& request, SampleRate rate, bool here) {
  here = here || request.name == kNullDevice;
  if (const auto device = here ? try_to_start(request, rate) : nullptr) {
    return {device->info().name, device};
  }
  const DeviceRequest found{name_found_by_probe(request), request.rate, request.block, true};
  return {found.name, here ? try_to_start(found, rate) : nullptr};
}

void probe_device(const DeviceRequest& request) {
  platform::end_with_parent();
  platform::demote_threads_that_spin();
  std::thread([] {
    std::this_thread::sleep_for(kProbePatience);
    std::_Exit(EXIT_FAILURE);
  }).detach();
  try {
    // It is never closed, since that is where PortAudio hangs.
    const auto device = start_device(request);
    end_probe(EXIT_SUCCESS, device->info().name);
  } catch (const Error& error) {
    end_probe(EXIT_FAILURE, error.what());
  }
}

}  // namespace beatd
