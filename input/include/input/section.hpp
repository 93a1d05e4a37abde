#pragma once

#include <functional>
#include <vector>

#include "input/files.hpp"
#include "input/toml.hpp"

namespace beatd {

/// A value in a TOML file that is read strictly: whatever is wrong is thrown as Error, with the
/// file and line.
class Section {
 public:
  Section(const toml::node& node, const std::filesystem::path& file) : node_(&node), file_(&file) {}

  /// Checks that this is a table with no keys but these. Letter case does not matter.
  void allow(const std::vector<std::string>& keys) const;
  [[nodiscard]] std::optional<Section> find(std::string_view key) const;
  [[nodiscard]] Section need(std::string_view key) const;
  [[nodiscard]] bool is_table() const { return node_->is_table(); }
  [[nodiscard]] toml::node_type type() const { return node_->type(); }
  /// Of the table under a key; none if there is no such key.
  [[nodiscard]] std::vector<std::pair<std::string, Section>> entries(std::string_view key) const;
  /// The elements of an array, or else the value alone.
  [[nodiscard]] std::vector<Section> items() const;
  [[nodiscard]] std::vector<Section> items(std::string_view key) const;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] double number(double lowest, double highest) const;
  [[nodiscard]] bool flag() const;
  /// Relative to the file.
  [[nodiscard]] std::filesystem::path path() const;
  [[nodiscard]] const std::filesystem::path& file() const { return *file_; }
  [[nodiscard]] std::size_t line() const { return node_->source().begin.line; }
  [[nodiscard]] Error error(std::string_view cause) const {
    return file_error(*file_, cause, line());
  }

  /// Calls `use` with the text, and gives any Error that it throws this line.
  template <class Use>
  auto as(Use use) const {  // NOLINT(modernize-use-nodiscard): some uses only check.
    const std::string value = text();
    try {
      return use(value);
    } catch (const Error& cause) {
      throw error(cause.what());
    }
  }
  /// The same for a key that may be absent, in which case `target` is left alone.
  template <class Target, class Use>
  void read(std::string_view key, Target& target, Use use) const {
    if (const auto value = find(key)) {
      target = value->as(use);
    }
  }

 private:
  [[nodiscard]] const toml::table& table() const;

  const toml::node* node_;
  const std::filesystem::path* file_;
};

}  // namespace beatd
