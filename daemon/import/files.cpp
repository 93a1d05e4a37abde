#include "import/files.hpp"

#include <fmt/core.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <fstream>

#include "beatd/wire/text.hpp"

namespace beatd {
namespace {

constexpr std::uintmax_t kLargestFile = 256'000'000;

std::string with_lf_line_ends(std::string text) {
  std::size_t kept = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\r' || text[at + 1] != '\n') {
      text[kept++] = text[at] == '\r' ? '\n' : text[at];
    }
  }
  text.resize(kept);
  return text;
}

}  // namespace

std::string as_utf8(const std::string& bytes) {
  std::string text;
  return icu::UnicodeString::fromUTF8(bytes).toUTF8String(text);
}

Error file_error(const std::filesystem::path& path, std::string_view cause, std::size_t line) {
  return Error{fmt::format("{}{}: {}", wire::printable(as_utf8(path.string())),
                           line > 0 ? fmt::format(":{}", line) : "", cause)};
}

std::filesystem::path path_from(const std::filesystem::path& file, std::string path) {
  std::ranges::replace(path, '\\', '/');
  return file.parent_path() / path;
}

void check_readable(const std::filesystem::path& path) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) {
    throw file_error(path, wire::lower(error.message()));
  }
  if (!std::filesystem::is_regular_file(status)) {
    throw file_error(path, std::filesystem::is_directory(status) ? "it is a folder, not a file"
                                                                 : "not an ordinary file");
  }
  if (!std::ifstream(path)) {
    throw file_error(path, wire::lower(std::generic_category().message(errno)));
  }
}

std::string read_bytes(const std::filesystem::path& path) {
  check_readable(path);
  const auto size = std::filesystem::file_size(path);
  if (size > kLargestFile) {
    throw file_error(path, "it is larger than the limit of 256 MB");
  }
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw file_error(path, "it cannot be read to its end");
  }
  return bytes;
}

std::string read_text(const std::filesystem::path& path) {
  const std::string bytes = read_bytes(path);
  const auto size = static_cast<std::int32_t>(bytes.size());
  UErrorCode status = U_ZERO_ERROR;
  std::int32_t mark = 0;
  const char* encoding = ucnv_detectUnicodeSignature(bytes.data(), size, &mark, &status);
  std::string text;
  icu::UnicodeString(bytes.data() + mark, size - mark, encoding != nullptr ? encoding : "UTF-8")
      .toUTF8String(text);
  text = with_lf_line_ends(std::move(text));

  // Bytes that are not in the encoding come out as U+FFFD. Which other encoding was meant cannot
  // be known, and a guess would change names silently.
  if (const auto bad = std::min(text.find("\uFFFD"), text.find('\0')); bad != std::string::npos) {
    const auto line = std::ranges::count(std::string_view(text).substr(0, bad), '\n') + 1;
    throw file_error(path, "this is not UTF-8 text; save the file with the encoding UTF-8",
                     static_cast<std::size_t>(line));
  }
  return text;
}

}  // namespace beatd
