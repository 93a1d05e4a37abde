#pragma once

#include <string>
#include <string_view>

namespace beatd {

/// A caption or a title without tags such as `<i>`, `<00:12.50>` and `{\an8}`, and with escapes
/// such as `&amp;` undone. What only looks like a tag, such as `<3` or `<laughs>`, stays.
std::string without_markup(std::string_view text);

}  // namespace beatd
