#pragma once

#include <string>
#include <string_view>

/// From bytes to text.
namespace beatd {

/// What decode() puts for bytes that are not in the encoding.
constexpr std::string_view kUndecodable = "\uFFFD";

/// To UTF-8, from the encoding of the byte order mark or else the one named; UTF-8 if none is.
std::string decode(std::string_view bytes, const std::string& encoding = {});
/// Throws Error unless decode() knows it.
void check_encoding(const std::string& encoding);

/// Full-width digits, letters and brackets, and special spaces, as their plain forms.
std::string with_plain_forms(std::string_view text);

/// The same for names that differ only in letter case, or in how their accents are encoded.
std::string folded(std::string_view name);

std::string with_lf_line_ends(std::string text);

/// The first line that could not be decoded, or 0. A guess at another encoding could change names
/// silently, so none is made.
std::size_t undecodable_line(std::string_view text);

}  // namespace beatd
