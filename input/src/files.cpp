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

thread_local Access thread_access;
thread_local ReservedOutput* reserved_output = nullptr;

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

Confinement::Confinement(Access access) : outer_(std::exchange(thread_access, std::move(access))) {}

Confinement::~Confinement() { thread_access = std::move(outer_); }

void Confinement::check(const std::filesystem::path& path) {
  const auto& [folders, user] = thread_access;
  if (!folders && !user) {
    return;
  }
  if (folders && folders->empty()) {
    throw Error("another machine can load files only if the daemon has a --media folder");
  }
  std::error_code failure;
  const auto real =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, failure), failure);
  const auto holds_it = [&](const std::filesystem::path& folder) {
    return std::ranges::mismatch(folder, real).in1 == folder.end();
  };
  if (folders && std::ranges::none_of(*folders, holds_it)) {
    throw file_error(path, "it is not in the daemon's media folders");
  }
  if (!folders && (failure || !platform::user_may_read(*user, real))) {
    throw file_error(path,
                     "you may not read it, and the daemon runs as another user; it can share a "
                     "folder with --media");
  }
}

bool Confinement::allows(const std::filesystem::path& path) try {
  check(path);
  return true;
} catch (const Error&) {
  return false;
}

ReservedOutput::ReservedOutput(std::filesystem::path path) : path_(std::move(path)) {
  reserved_output = this;
}

ReservedOutput::~ReservedOutput() { reserved_output = nullptr; }

void ReservedOutput::check(const std::filesystem::path& input) {
  if (std::error_code missing;
      reserved_output != nullptr &&
      std::filesystem::equivalent(input, reserved_output->path_, missing)) {
    reserved_output->wanted_ = true;
    reserved_output->check_unwanted();
  }
}

void ReservedOutput::check_unwanted() const {
  if (wanted_) {
    throw file_error(path_, "--out would overwrite this input");
  }
}

void check_readable(const std::filesystem::path& path) {
  Confinement::check(path);
  ReservedOutput::check(path);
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
  const platform::File file{std::fopen(path.c_str(), "rb")};
  // A link may have been turned elsewhere since it was checked.
  if (const auto opened = file ? platform::path_of(file.get()) : ""; !opened.empty()) {
    Confinement::check(opened);
  }
  std::string bytes(size, '\0');
  if (!file || std::fread(bytes.data(), 1, size, file.get()) != size) {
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
