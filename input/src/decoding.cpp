#include "input/decoding.hpp"

#include <fmt/core.h>
#include <unicode/normalizer2.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "beatd/error.hpp"
#include "beatd/words/text.hpp"

namespace beatd {
namespace {

std::string normalized(std::string_view text, const icu::Normalizer2* (*form)(UErrorCode&)) {
  UErrorCode status = U_ZERO_ERROR;
  std::string result;
  icu::StringByteSink<std::string> sink(&result);
  form(status)->normalizeUTF8(0, text, sink, nullptr, status);
  return result;
}

}  // namespace

std::string decode(std::string_view bytes, const std::string& encoding) {
  const auto size = static_cast<std::int32_t>(bytes.size());
  UErrorCode status = U_ZERO_ERROR;
  std::int32_t mark = 0;
  const char* marked = ucnv_detectUnicodeSignature(bytes.data(), size, &mark, &status);
  const char* named = encoding.empty() ? "UTF-8" : encoding.c_str();
  std::string text;
  icu::UnicodeString(bytes.data() + mark, size - mark, marked != nullptr ? marked : named)
      .toUTF8String(text);
  return text;
}

void check_encoding(const std::string& encoding) {
  UErrorCode status = U_ZERO_ERROR;
  if (!encoding.empty() && ucnv_countAliases(encoding.c_str(), &status) == 0) {
    throw Error(fmt::format("'{}' is not an encoding; try windows-1252, macintosh, gbk or sjis",
                            words::printable(encoding)));
  }
}

std::string with_plain_forms(std::string_view text) {
  return normalized(text, icu::Normalizer2::getNFKCInstance);
}

std::string folded(std::string_view name) {
  // With its accents after its letters, `été` sorts among the other names that begin with e.
  return normalized(normalized(name, icu::Normalizer2::getNFKCCasefoldInstance),
                    icu::Normalizer2::getNFDInstance);
}

std::string with_lf_line_ends(std::string text) {
  std::size_t kept = std::min(text.find('\r'), text.size());
  for (std::size_t at = kept; at < text.size(); ++at) {
    if (text[at] != '\r' || text[at + 1] != '\n') {
      text[kept++] = text[at] == '\r' ? '\n' : text[at];
    }
  }
  text.resize(kept);
  return text;
}

std::size_t undecodable_line(std::string_view text) {
  const auto bad = std::min(text.find(kUndecodable), text.find('\0'));
  return bad == std::string_view::npos
             ? 0
             : static_cast<std::size_t>(std::ranges::count(text.substr(0, bad), '\n')) + 1;
}

}  // namespace beatd
