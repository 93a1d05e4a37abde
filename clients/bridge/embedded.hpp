#pragma once

#include <optional>
#include <string_view>

namespace beatd::bridge {

/// A preset or a part of the web page, by its file name.
std::optional<std::string_view> embedded_file(std::string_view name);

}  // namespace beatd::bridge
