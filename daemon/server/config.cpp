#include "server/config.hpp"

#include <fmt/core.h>

#include "beatd/wire/keys.hpp"
#include "beatd/wire/sockets.hpp"
#include "beatd/words/text.hpp"
#include "input/files.hpp"
#include "input/section.hpp"
#include "runtime/orders.hpp"

namespace beatd {
namespace {

int whole_number(std::string_view key, const std::string& value, int lowest, int highest) {
  const auto number = words::to_number(value);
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
  } else if (key == "when-lost") {
    if (value != "wait" && value != "continue") {
      throw Error("when-lost must be wait or continue");
    }
    when_lost = value == "wait" ? WhenLost::wait : WhenLost::go_on;
  } else if (key == "rate") {
    device.rate = whole_number(key, value, 8'000, 768'000);
  } else if (key == "block") {
    device.block = whole_number(key, value, 1, 16'384);
  } else if (key == "latency") {
    latency = checked_latency(nanoseconds(words::parse_seconds(value)));
  } else if (key == "declick") {
    declick = nanoseconds(words::parse_seconds(value));
    if (declick < Nanoseconds::zero() || declick > std::chrono::milliseconds{100}) {
      throw Error("declick must be from 0s to 100ms");
    }
  } else if (key == "events") {
    events = value;
  } else if (key == "control") {
    control = value;
  } else if (key == "keyed-events") {
    keyed_events = value;
  } else if (key == "keyed-control") {
    keyed_control = value;
  } else if (key == "key") {
    key_file = value;
  } else if (key == "allow") {
    allowed_keys.insert(wire::parse_key(value));
  } else if (key == "media") {
    std::error_code unreadable;
    const auto folder =
        std::filesystem::weakly_canonical(std::filesystem::absolute(value), unreadable);
    media.push_back(unreadable ? throw file_error(value, words::lower(unreadable.message()))
                    : folder.has_filename() ? folder
                                            : folder.parent_path());
  } else if (key == "resume") {
    if (value != "true" && value != "false") {
      throw Error("resume must be true or false");
    }
    resume = value == "true";
  } else if (key == "resume-file") {
    resume = true;
    resume_file = value;
  } else {
    throw Error(words::unknown_name(
        "setting", std::string(key),
        {"device", "when-lost", "rate", "block", "latency", "declick", "events", "control",
         "keyed-events", "keyed-control", "key", "allow", "media", "resume", "resume-file"}));
  }
}

void DaemonConfig::read(const std::filesystem::path& path) {
  for (const auto& [written, node] : read_toml(path)) {
    std::string key = words::lower(written.str());
    std::ranges::replace(key, '_', '-');
    const Section value(node, path);
    const bool is_path = key == "media" || key == "key" || key == "resume-file";
    for (const Section& item :
         key == "media" || key == "allow" ? value.items() : std::vector{value}) {
      item.as([&](const std::string& text) {
        set(key, is_path ? path_from(path, text).string() : text);
      });
    }
  }
}

void DaemonConfig::check() const {
  // After a power cut, the music's disk may be mounted later than the daemon starts.
  for (const std::filesystem::path& folder : resume ? Folders{} : media) {
    if (std::error_code missing; !std::filesystem::is_directory(folder, missing)) {
      throw file_error(folder, "there is no such folder");
    }
  }
}

void DaemonConfig::hand_over(v1::Handover& handover) const {
  const auto add = [&](const char* name, const std::string& value) {
    if (!value.empty() && value != "0") {
      v1::Handover::Setting& setting = *handover.add_settings();
      setting.set_name(name);
      setting.set_value(value);
    }
  };
  add("device", device.name);
  add("when-lost", when_lost == WhenLost::go_on ? "continue" : "wait");
  add("rate", std::to_string(device.rate));
  add("block", std::to_string(device.block));
  add("latency", fmt::format("{:.9f}s", to_seconds(latency)));
  add("declick", fmt::format("{:.9f}s", to_seconds(declick)));
  add("events", events);
  add("control", control);
  add("keyed-events", keyed_events);
  add("keyed-control", keyed_control);
  add("key", key_file);
  add("resume-file", resume_file.string());
  for (const std::string& key : allowed_keys) {
    add("allow", words::to_hex(key));
  }
  for (const std::filesystem::path& folder : media) {
    add("media", folder.string());
  }
}

DaemonConfig DaemonConfig::taken_over(const v1::Handover& handover) {
  DaemonConfig config;
  for (const auto& setting : handover.settings()) {
    config.set(setting.name(), setting.value());
  }
  config.device.exact = config.was_handed_over = config.waits_for_device = true;
  return config;
}

}  // namespace beatd
