#include "server/config.hpp"

#include <fmt/core.h>

#include "beatd/wire/sockets.hpp"
#include "beatd/wire/text.hpp"
#include "engine/orders.hpp"
#include "input/files.hpp"
#include "input/toml.hpp"

namespace beatd {
namespace {

int whole_number(std::string_view key, const std::string& value, int lowest, int highest) {
  const auto number = wire::to_number(value);
  if (!number || *number != std::floor(*number) || *number < lowest || *number > highest) {
    throw Error(fmt::format("{} must be a whole number from {} to {}", key, lowest, highest));
  }
  return static_cast<int>(*number);
}

}  // namespace

DaemonConfig::DaemonConfig() : events(wire::kDefaultEvents), control(wire::kDefaultControl) {}

void DaemonConfig::set(std::string_view key, const std::string& value) {
  if (key == "device") {
    device.name = value;
  } else if (key == "rate") {
    device.rate = whole_number(key, value, 8'000, 768'000);
  } else if (key == "block") {
    device.block = whole_number(key, value, 1, 16'384);
  } else if (key == "latency") {
    latency = checked_latency(nanoseconds(wire::parse_seconds(value)));
  } else if (key == "declick") {
    declick = nanoseconds(wire::parse_seconds(value));
    if (declick < Nanoseconds::zero() || declick > std::chrono::milliseconds{100}) {
      throw Error("declick must be from 0s to 100ms");
    }
  } else if (key == "events") {
    events = value;
  } else if (key == "control") {
    control = value;
  } else {
    throw Error(
        fmt::format("'{}' is not a setting; there are device, rate, block, latency, declick, "
                    "events and control",
                    wire::printable(key)));
  }
}

void DaemonConfig::read(const std::filesystem::path& path) {
  for (const auto& [key, node] : read_toml(path)) {
    try {
      set(wire::lower(key.str()), scalar_text(node).value_or(""));
      if (!scalar_text(node)) {
        throw Error(fmt::format("{} must be text or a number", key.str()));
      }
    } catch (const Error& error) {
      throw file_error(path, error.what(), key.source().begin.line);
    }
  }
}

}  // namespace beatd
