#pragma once

#include <string_view>

#include "formats/map_file.hpp"

/// The formats that people bring and beatd does not read. Each function throws an Error that names
/// the format, and what to bring instead.
namespace beatd {

/// Returns if the bytes have no known signature.
void refuse_foreign_bytes(std::string_view bytes);
/// Likewise for the start of a text, in lower case.
void refuse_foreign_text(std::string_view head, const MapOptions& options);
[[noreturn]] void refuse_xml(std::string_view root);

}  // namespace beatd
