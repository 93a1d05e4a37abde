#include "input/section.hpp"

#include <fmt/core.h>

#include "beatd/words/text.hpp"

namespace beatd {

const toml::table& Section::table() const {
  if (!is_table()) {
    throw error("a table belongs here, as in { key = value }");
  }
  return *node_->as_table();
}

void Section::allow(const std::vector<std::string>& keys) const {
  for (const auto& [key, value] : table()) {
    if (std::ranges::count(keys, words::lower(key.str())) == 0) {
      throw file_error(*file_, words::unknown_name("key", key.str(), keys),
                       key.source().begin.line);
    }
  }
}

std::optional<Section> Section::find(std::string_view key) const {
  std::optional<Section> found;
  for (const auto& [name, value] : table()) {
    if (name.length() == key.size() && words::lower(name.str()) == key) {
      if (found) {
        throw Section(value, *file_).error(fmt::format("'{}' is given twice", key));
      }
      found.emplace(value, *file_);
    }
  }
  return found;
}

Section Section::need(std::string_view key) const {
  const auto value = find(key);
  return value ? *value : throw error(fmt::format("'{}' is missing", key));
}

std::vector<std::pair<std::string, Section>> Section::entries(std::string_view key) const {
  std::vector<std::pair<std::string, Section>> found;
  if (const auto value = find(key)) {
    for (const auto& [name, node] : value->table()) {
      found.emplace_back(name.str(), Section(node, *file_));
    }
  }
  return found;
}

std::vector<Section> Section::items() const {
  if (!node_->is_array()) {
    return {*this};
  }
  std::vector<Section> found;
  for (const toml::node& item : *node_->as_array()) {
    found.emplace_back(item, *file_);
  }
  return found;
}

std::vector<Section> Section::items(std::string_view key) const {
  const auto value = find(key);
  return value ? value->items() : std::vector<Section>{};
}

std::string Section::text() const {
  const auto value = scalar_text(*node_);
  return value ? *value : throw error("text or a number belongs here");
}

double Section::number(double lowest, double highest) const {
  const auto value = words::to_number(text());
  if (!value || *value < lowest || *value > highest) {
    throw error(fmt::format("a number from {:g} to {:g} belongs here", lowest, highest));
  }
  return *value;
}

bool Section::flag() const {
  const std::string value = words::lower(text());
  return value == "true" || value == "false" ? value == "true"
                                             : throw error("true or false belongs here");
}

std::filesystem::path Section::path() const { return path_from(*file_, text()); }

}  // namespace beatd
