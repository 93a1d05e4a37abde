#include "import/file_names.hpp"

#include "input/decoding.hpp"
#include "input/files.hpp"

namespace beatd {

FileKind kind_by_name(const std::filesystem::path& path) {
  const std::string ending = ending_of(path) + ' ';
  const auto among = [&](std::string_view endings) {
    return ending.size() > 2 && endings.contains(ending);
  };
  if (among(".wav .bwf .w64 .rf64 .aif .aiff .aifc .caf .au .flac .ogg .oga .opus .mp3 .mp2 .m4a "
            ".m4b .aac .wma .mka .ac3 .ape .wv .spx ")) {
    return FileKind::audio;
  }
  if (among(".mp4 .m4v .mov .mkv .webm .avi .wmv .flv .mpg .mpeg .ogv .3gp ")) {
    return FileKind::video;
  }
  if (among(".osu .sm .ssc .chart ") || is_guitar_chart(path)) {
    return FileKind::chart;
  }
  return among(
             ".mid .midi .mod .xm .it .s3m .osz .sng .smzip .m4p .wem .mpc .tta .dsf .dff .amr "
             ".dts .ra .mogg .mts .m2ts ")
             ? FileKind::unplayable
             : FileKind::other;
}

std::string lower_stem(const std::filesystem::path& path) { return folded(path.stem().string()); }

bool is_guitar_chart(const std::filesystem::path& path) {
  return lower_stem(path) == "notes" && (ending_of(path) == ".chart" || ending_of(path) == ".mid");
}

std::string natural_key(const std::filesystem::path& path) {
  constexpr std::string_view kDigits = "0123456789";
  // Without its ending, `intro` comes before `intro 2`.
  const std::string name = folded((path.parent_path() / path.stem()).generic_string());
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t end = std::min(name.find_first_not_of(kDigits, at), name.size());
    if (end == at) {
      key += name[at] == '/' ? '\1' : name[at];
      ++at;
      continue;
    }
    const std::size_t first = std::min(name.find_first_not_of('0', at), end);
    (key += '0') += static_cast<char>(end - first + 1);  // The longer number is the larger.
    key.append(name, first, end - first);
    at = end;
  }
  return key + '\0' + path.string();
}

const Listings::Files& Listings::beside(const std::filesystem::path& file) {
  const auto [files, is_new] = folders_.try_emplace(file.parent_path());
  if (const auto folder = file.parent_path() / "."; is_new && Confinement::allows(folder)) {
    std::error_code unreadable;
    for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable)) {
      const auto name = entry.path().filename();
      files->second[folded(name.string())] = file.parent_path() / name;
    }
  }
  return files->second;
}

std::optional<std::filesystem::path> Listings::find(const std::filesystem::path& file) {
  if (std::error_code ignored;
      Confinement::allows(file) && std::filesystem::exists(file, ignored)) {
    return file;
  }
  const Files& files = beside(file);
  const auto found = files.find(folded(file.filename().string()));
  return found != files.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace beatd
