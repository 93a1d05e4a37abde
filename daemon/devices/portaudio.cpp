#include "devices/portaudio.hpp"

#include <fmt/core.h>

#include "beatd/error.hpp"
#include "beatd/words/text.hpp"
#include "devices/portaudio_stream.hpp"

namespace beatd {
namespace {

constexpr const char* kAlsaDefault = "default";

/// Never destroyed, since a thread that hangs in PortAudio may hold it to the end.
PortAudioState& portaudio_state() {
  static auto* const instance = new PortAudioState;
  return *instance;
}

void stop_portaudio() {
  if (std::exchange(portaudio_state().started, false)) {
    Pa_Terminate();
  }
}

/// To list ALSA's devices PortAudio opens each of them twice, which takes long and can click.
void start_portaudio(bool list_alsa) {
  stop_portaudio();
  platform::silence_audio_libraries();
  PaError result = paNoError;
  const auto initialise = [&] { result = Pa_Initialize(); };
  list_alsa ? initialise() : with_alsa_hidden(initialise);
  check_portaudio(result, "start PortAudio");
  portaudio_state().started = true;
}

/// The default comes first.
std::vector<FoundDevice> listed_devices() {
  std::vector<FoundDevice> found;
  for (PaDeviceIndex index = 0; index < Pa_GetDeviceCount(); ++index) {
    const PaDeviceInfo& device = *Pa_GetDeviceInfo(index);
    const PaHostApiInfo& host = *Pa_GetHostApiInfo(device.hostApi);
    if (device.maxOutputChannels > 0 && !(host.type == paJACK && portaudio_state().jack_has_died)) {
      found.push_back({{.name = device.name,
                        .host_api = host.name,
                        .rate = {static_cast<int>(std::lround(device.defaultSampleRate))},
                        .latency = nanoseconds(device.defaultLowOutputLatency),
                        .channels = device.maxOutputChannels},
                       index});
    }
  }
  std::ranges::stable_partition(
      found, [](const FoundDevice& each) { return each.index == Pa_GetDefaultOutputDevice(); });
  if (!found.empty()) {
    found.front().info.is_default = true;
  }
  return found;
}

std::optional<FoundDevice> find_by_whole_name(const std::string& name) {
  std::optional<FoundDevice> listed;
  for (const FoundDevice& each : listed_devices()) {
    listed = !listed && each.info.name == name ? each : listed;
  }
  if (listed && listed->info.host_api != "ALSA") {
    return listed;
  }
  const auto route = find_alsa_route(name);
  // Only for a device in its list does PortAudio adapt to a card that must have many channels.
  if (listed && (route ? route->channels > 2 : !portaudio_state().has_opened)) {
    listed->route = route;
    return listed;
  }
  if (!route || route->channels > 2) {
    return std::nullopt;
  }
  return FoundDevice{
      {.name = name, .host_api = "ALSA", .rate = route->rate, .channels = route->channels},
      std::nullopt,
      route};
}

bool is_named_like(const std::string& name, const std::string& part) {
  // `sysdefault` is another device, which must not stand in unasked.
  return words::lower(part) == kAlsaDefault ? name == kAlsaDefault
                                            : words::lower(name).contains(words::lower(part));
}

/// The whole name of the listed device that is asked for.
std::string listed_name(const DeviceRequest& request) {
  std::vector<FoundDevice> found = listed_devices();
  if (found.empty() && request.name.empty()) {
    throw Error("there is no audio output device; use --device null to keep time without sound");
  }
  for (const FoundDevice& each : found) {
    if (request.name.empty() || each.info.name == request.name) {
      return each.info.name;
    }
  }
  std::erase_if(found, [&](const FoundDevice& each) {
    return request.exact || !is_named_like(each.info.name, request.name);
  });
  if (found.size() != 1) {
    throw Error(fmt::format(
        "{} output device named like '{}' can be opened; see `beatd devices`, or use --device null",
        found.empty() ? "no" : "more than one", words::printable(request.name)));
  }
  return found.front().info.name;
}

FoundDevice find_device(const DeviceRequest& request) {
  const bool may_start = !portaudio_state().has_opened;
  if (may_start) {
    start_portaudio(false);
  }
  auto found = find_by_whole_name(request.name.empty() ? kAlsaDefault : request.name);
  if (!found && may_start) {
    start_portaudio(true);
    found = find_by_whole_name(listed_name(request));
  }
  return found ? *found
               : throw Error(fmt::format("'{}' cannot be opened", words::printable(request.name)));
}

}  // namespace

std::unique_ptr<Device> open_portaudio_device(const DeviceRequest& request) {
  PortAudioState& state = portaudio_state();
  const std::scoped_lock lock(state.mutex);
  try {
    auto device = open_stream(find_device(request), request, state);
    state.has_opened = true;
    return device;
  } catch (const Error&) {
    if (!state.has_opened) {
      stop_portaudio();  // While its servers are still sure to be there.
    }
    throw;
  }
}

std::vector<DeviceInfo> list_portaudio_devices() {
  const std::scoped_lock lock(portaudio_state().mutex);
  start_portaudio(true);
  std::vector<DeviceInfo> devices;
  for (const FoundDevice& each : listed_devices()) {
    devices.push_back(each.info);
  }
  stop_portaudio();
  return devices;
}

void end_portaudio() {
  PortAudioState& state = portaudio_state();
  if (const std::unique_lock lock(state.mutex, std::try_to_lock); lock && !state.jack_has_died) {
    stop_portaudio();
    state.has_opened = false;
  }
}

}  // namespace beatd
