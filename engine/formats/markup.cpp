#include "formats/markup.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "beatd/words/text.hpp"
#include "input/decoding.hpp"

namespace beatd {
namespace {

/// Of what stands between `<` and `>`.
bool is_tag(std::string_view inside) {
  constexpr std::array kNames{"b",     "i",    "u",    "s",    "c",    "v",  "font",
                              "color", "size", "span", "lang", "ruby", "rt", "br"};
  inside.remove_prefix(inside.starts_with('/') ? 1 : 0);
  return std::ranges::contains(kNames,
                               words::lower(inside.substr(0, inside.find_first_of(" .=/")))) ||
         (inside.contains(':') &&
          inside.find_first_not_of("0123456789:.") == std::string_view::npos);
}

/// Of what stands between `&` and `;`.
std::optional<std::string> unescaped(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kEscapes{{{"amp", "&"},
                                                                                   {"lt", "<"},
                                                                                   {"gt", ">"},
                                                                                   {"quot", "\""},
                                                                                   {"apos", "'"},
                                                                                   {"nbsp", " "},
                                                                                   {"lrm", ""},
                                                                                   {"rlm", ""}}};
  for (const auto& [escape, text] : kEscapes) {
    if (name == escape) {
      return std::string(text);
    }
  }
  const bool is_hex = name.starts_with("#x") || name.starts_with("#X");
  std::uint32_t letter = 0;
  if (!name.starts_with('#') ||
      std::from_chars(name.begin() + (is_hex ? 2 : 1), name.end(), letter, is_hex ? 16 : 10).ptr !=
          name.end() ||
      letter < ' ') {
    return std::nullopt;
  }
  return decode({reinterpret_cast<const char*>(&letter), sizeof letter}, "UTF32_PlatformEndian");
}

}  // namespace

std::string without_markup(std::string_view text) {
  constexpr std::size_t kLongestTag = 200;
  std::string plain;
  while (!text.empty()) {
    const char closer = text[0] == '<'            ? '>'
                        : text[0] == '&'          ? ';'
                        : text.starts_with("{\\") ? '}'
                                                  : '\0';
    const std::size_t end =
        closer != '\0' ? text.substr(0, kLongestTag).find(closer) : std::string_view::npos;
    std::optional<std::string> meaning;
    if (end != std::string_view::npos && closer == ';') {
      meaning = unescaped(text.substr(1, end - 1));
    } else if (end != std::string_view::npos &&
               (closer == '}' || is_tag(text.substr(1, end - 1)))) {
      meaning = words::lower(text.substr(0, 3)) == "<br" ? "\n" : "";
    }
    plain += meaning.value_or(std::string(1, text[0]));
    text.remove_prefix(meaning ? end + 1 : 1);
  }
  return std::string(words::trim(plain));
}

}  // namespace beatd
