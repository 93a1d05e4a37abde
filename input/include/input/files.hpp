#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "beatd/error.hpp"

namespace beatd {

/// `FILE: cause`, or `FILE:LINE: cause`.
Error file_error(const std::filesystem::path& path, std::string_view cause, std::size_t line = 0);

/// A file name, which may hold any bytes, made fit for a protobuf string.
std::string as_utf8(const std::string& bytes);

/// `.ogg`, in lower case.
std::string ending_of(const std::filesystem::path& path);

/// A path as a file gives it: relative to that file, and perhaps with backslashes.
std::filesystem::path path_from(const std::filesystem::path& file, std::string path);

using Folders = std::vector<std::filesystem::path>;  ///< Canonical.

/// While it lives, this thread reads files only under those folders or, without a list, anywhere.
/// It holds for files that other files name, since every reader checks here.
class Confinement {
 public:
  explicit Confinement(std::optional<Folders> folders);
  ~Confinement();
  Confinement(const Confinement&) = delete;
  Confinement& operator=(const Confinement&) = delete;

  /// Throws if a path leads outside, in the same words whether or not anything is there.
  static void check(const std::filesystem::path& path);

 private:
  std::optional<Folders> outer_;
};

/// Throws unless the path is an ordinary file that can be read.
void check_readable(const std::filesystem::path& path);

/// The whole of a map, script or configuration. Refuses a file of more than 256 MB unread.
std::string read_bytes(const std::filesystem::path& path);

/// The same as UTF-8 with LF line ends. The file is UTF-8, or has a byte order mark.
std::string read_text(const std::filesystem::path& path);

}  // namespace beatd
