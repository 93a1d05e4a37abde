#pragma once

#include <toml++/toml.h>

#include <filesystem>
#include <optional>
#include <string>

namespace beatd {

/// Throws Error, naming the file, the line and the cause.
toml::table read_toml(const std::filesystem::path& path);

/// A string, number or boolean as text; empty for anything else.
std::optional<std::string> scalar_text(const toml::node& node);

}  // namespace beatd
