#include "input/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "beatd/words/text.hpp"
#include "input/decoding.hpp"

namespace beatd {
namespace {

constexpr std::uintmax_t kLargestFile = 256'000'000;

thread_local std::optional<Folders> allowed_folders;

}  // namespace

std::string as_utf8(const std::string& bytes) { return decode(bytes); }

std::string ending_of(const std::filesystem::path& path) {
  return words::lower(path.extension().string());
}

Error file_error(const std::filesystem::path& path, std::string_view cause, std::size_t line) {
  return Error{fmt::format("{}{}: {}", words::printable(as_utf8(path.string())),
                           line > 0 ? fmt::format(":{}", line) : "", cause)};
}

std::filesystem::path path_from(const std::filesystem::path& file, std::string path) {
  std::ranges::replace(path, '\\', '/');
  return file.parent_path() / path;
}

Confinement::Confinement(std::optional<Folders> folders)
    : outer_(std::exchange(allowed_folders, std::move(folders))) {}

Confinement::~Confinement() { allowed_folders = std::move(outer_); }

void Confinement::check(const std::filesystem::path& path) {
  if (!allowed_folders) {
    return;
  }
  if (allowed_folders->empty()) {
    throw Error("another machine can load files only if the daemon has a --media folder");
  }
  std::error_code ignored;
  const auto real =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  const auto holds_it = [&](const std::filesystem::path& folder) {
    return std::ranges::mismatch(folder, real).in1 == folder.end();
  };
  if (std::ranges::none_of(*allowed_folders, holds_it)) {
    throw file_error(path, "it is not in the daemon's media folders");
  }
}

void check_readable(const std::filesystem::path& path) {
  Confinement::check(path);
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) {
    throw file_error(path, words::lower(error.message()));
  }
  if (!std::filesystem::is_regular_file(status)) {
    throw file_error(path, std::filesystem::is_directory(status) ? "it is a folder, not a file"
                                                                 : "not an ordinary file");
  }
  if (!std::ifstream(path)) {
    throw file_error(path, words::lower(std::generic_category().message(errno)));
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
  std::string text = with_lf_line_ends(decode(read_bytes(path)));
  if (const std::size_t line = undecodable_line(text)) {
    throw file_error(path, "this is not UTF-8 text; save the file with the encoding UTF-8", line);
  }
  return text;
}

}  // namespace beatd
