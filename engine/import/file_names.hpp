#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

/// What the name of a file says. Letter case never matters, since most files come from Windows.
namespace beatd {

enum class FileKind { other, audio, video, chart, unplayable };

FileKind kind_by_name(const std::filesystem::path& path);
std::string lower_stem(const std::filesystem::path& path);
/// `notes.chart` or `notes.mid`, whose song is its folder.
bool is_guitar_chart(const std::filesystem::path& path);

/// Sorts as a file manager does: `6` before `10`, `a` before `B`, and a folder's files together.
std::string natural_key(const std::filesystem::path& path);

/// Lists each folder once, however many of its songs look for what is beside them.
class Listings {
 public:
  using Files = std::map<std::string, std::filesystem::path>;  ///< By their folded names.

  const Files& beside(const std::filesystem::path& file);
  /// The file of that name, or else one whose name differs only in letter case.
  std::optional<std::filesystem::path> find(const std::filesystem::path& file);

 private:
  std::map<std::filesystem::path, Files> folders_;
};

}  // namespace beatd
