#pragma once

#include <functional>
#include <string_view>

namespace beatd {

struct XmlElement {
  std::string_view path;    ///< From the root, as in `Ableton/LiveSet/Locators`.
  const char** attributes;  ///< Names and values in turn, then null.

  /// Empty if there is none.
  [[nodiscard]] std::string_view attribute(std::string_view name) const;
};

/// Calls `visit` at the start of each element of XML, which may be gzipped. It keeps no tree, and
/// reads no other file. Throws Error, and passes on what `visit` throws.
void for_each_element(std::string_view bytes, const std::function<void(const XmlElement&)>& visit);

}  // namespace beatd
