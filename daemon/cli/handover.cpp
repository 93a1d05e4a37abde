#include "cli/handover.hpp"

#include <fmt/core.h>

#include <random>

#include "beatd/words/text.hpp"
#include "input/files.hpp"

namespace beatd::cli {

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

}  // namespace beatd::cli
