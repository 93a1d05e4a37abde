#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "beatd/error.hpp"
#include "beatd/platform.hpp"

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

/// Which files a command may read. By default, all that the process can.
struct Access {
  std::optional<Folders> folders{};        ///< Only those under these.
  std::optional<platform::UserId> user{};  ///< Without folders, only those that this user could.
};

/// While it lives, this thread reads files only with that access. It holds for files that other
/// files name, since every reader checks here.
class Confinement {
 public:
  explicit Confinement(Access access);
  ~Confinement();
  Confinement(const Confinement&) = delete;
  Confinement& operator=(const Confinement&) = delete;

  /// Throws if a path leads outside, in the same words whether or not anything is there.
  static void check(const std::filesystem::path& path);
  static bool allows(const std::filesystem::path& path);

 private:
  Access outer_;
};

/// While it lives, this thread refuses to read a file that is about to be replaced.
class ReservedOutput {
 public:
  explicit ReservedOutput(std::filesystem::path path);
  ~ReservedOutput();
  ReservedOutput(const ReservedOutput&) = delete;
  ReservedOutput& operator=(const ReservedOutput&) = delete;

  /// Throws Error if that is the file.
  static void check(const std::filesystem::path& input);
  /// Throws the same if check() ever has, since a reader may have gone on without the file.
  void check_unwanted() const;

 private:
  std::filesystem::path path_;
  bool wanted_ = false;
};

/// Throws unless the path is an ordinary file that can be read.
void check_readable(const std::filesystem::path& path);

/// The whole of a map, script or configuration. Refuses a file of more than 256 MB unread.
std::string read_bytes(const std::filesystem::path& path);

/// The same as UTF-8 with LF line ends. The file is UTF-8, or has a byte order mark.
std::string read_text(const std::filesystem::path& path);

}  // namespace beatd
