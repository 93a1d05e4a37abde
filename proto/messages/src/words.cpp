#include "words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "beatd/error.hpp"
#include "beatd/words/text.hpp"

namespace beatd::wire {

Words::Words(std::span<const std::string> words) {
  for (const std::string& word : words) {
    const auto equals = word.starts_with("--") ? word.find('=') : std::string::npos;
    words_.push_back(word.substr(0, equals));
    if (equals != std::string::npos) {
      words_.push_back(word.substr(equals + 1));
    }
  }
}

bool Words::flag(std::string_view name) { return std::erase(words_, name) > 0; }

std::optional<std::string> Words::option(std::string_view name) {
  const auto found = std::ranges::find(words_, name);
  if (found == words_.end()) {
    return std::nullopt;
  }
  if (found + 1 == words_.end()) {
    throw Error(fmt::format("{} needs a value", name));
  }
  std::string value = std::move(found[1]);
  words_.erase(found, found + 2);
  return value;
}

std::vector<std::string> Words::rest() {
  for (const std::string& word : words_) {
    if (word.starts_with("--")) {
      throw Error(fmt::format("this command has no option {}", words::printable(word)));
    }
  }
  return std::exchange(words_, {});
}

std::string Words::text(std::string_view wanted) {
  const auto words = rest();
  if (words.empty()) {
    throw Error(fmt::format("this command needs {}", wanted));
  }
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace beatd::wire
