#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace beatd::wire {

/// The words of a command after its name. Options are taken out as they are asked for, so
/// whatever is left over was not understood.
class Words {
 public:
  explicit Words(std::span<const std::string> words);

  /// Takes `--name`.
  bool flag(std::string_view name);
  /// Takes `--name VALUE` or `--name=VALUE`.
  std::optional<std::string> option(std::string_view name);
  /// Takes all that is left. Throws if it holds an option.
  std::vector<std::string> rest();
  /// The same, joined by spaces. Throws, naming `wanted`, if there is nothing.
  std::string text(std::string_view wanted);

 private:
  std::vector<std::string> words_;
};

}  // namespace beatd::wire
