#include "analysis/beat_cache.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "beatd/platform.hpp"
#include "input/files.hpp"

namespace beatd {
namespace {

/// Raise it when the same audio would give other beats.
constexpr int kFinderVersion = 4;
constexpr std::streamsize kPieceBytes = 1 << 16;

std::string checksum_of(std::string_view text) {
  return fmt::format("{:016x}\n", XXH3_64bits(text.data(), text.size()));
}

std::string digest_of(std::string_view bytes) {
  const XXH128_hash_t digest = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", digest.high64, digest.low64);
}

/// Of a piece of the file at every `step` bytes.
std::string digest_of_pieces(const std::filesystem::path& path, std::streamoff step) {
  std::string digest;
  std::string piece(kPieceBytes, '\0');
  std::ifstream file(path, std::ios::binary);
  for (std::streamoff at = 0; file.seekg(at); at += step) {
    const auto count = file.read(piece.data(), kPieceBytes).gcount();
    digest += digest_of(std::string_view(piece).substr(0, static_cast<std::size_t>(count)));
    digest = digest_of(digest);
  }
  return digest;
}

/// Reading all of a long mix would hold up its start. So its digest is remembered, under that of
/// its size, its time and a sample of it.
std::string digest_of_file(const std::filesystem::path& path, const std::filesystem::path& folder) {
  constexpr std::uintmax_t kLongFile = 16'000'000;
  std::error_code unknown;
  const std::uintmax_t size = std::filesystem::file_size(path, unknown);
  if (unknown || size < kLongFile) {
    return digest_of_pieces(path, kPieceBytes);
  }
  const auto note =
      folder / digest_of(fmt::format(
                   "{} {} {}", size,
                   std::filesystem::last_write_time(path, unknown).time_since_epoch().count(),
                   digest_of_pieces(path, static_cast<std::streamoff>(size / 32))));
  std::string digest;
  if (!(std::ifstream(note) >> digest)) {
    digest = digest_of_pieces(path, kPieceBytes);
    std::ignore = platform::replace_file(note, digest);
  }
  return digest;
}

}  // namespace

BeatCache::BeatCache(const AudioPaths& paths, const BeatHints& hints) {
  const auto folder = platform::user_folder(platform::Keeps::cache);
  if (folder.empty()) {
    return;
  }
  const BpmRange range = hints.range.value_or(BpmRange{0, 0});
  std::string key =
      fmt::format("{} {} {} {} {} {}", kFinderVersion, hints.tagged_bpm.value_or(0), range.lowest,
                  range.highest, hints.bpm.value_or(0), hints.meter ? hints.meter->name() : "");
  for (const auto& path : paths) {
    key += digest_of_file(path, folder);
  }
  file_ = folder / digest_of(key);
}

std::optional<FoundBeats> BeatCache::read() const try {
  const Confinement anywhere(Access{});
  const std::string bytes = read_bytes(file_);
  const std::string text = bytes.substr(bytes.find('\n') + 1);
  if (!bytes.starts_with(checksum_of(text))) {
    return std::nullopt;
  }
  const auto saved = nlohmann::json::parse(text);
  const double bpm = saved.at("steady_bpm");
  return FoundBeats{
      saved.at("seconds"),    saved.at("numbers"), bpm > 0 ? std::optional(bpm) : std::nullopt,
      saved.at("confidence"), saved.at("length"),  saved.at("follows_tag")};
} catch (const std::exception&) {
  return std::nullopt;
}

void BeatCache::write(const FoundBeats& found) const {
  if (file_.empty()) {
    return;
  }
  const std::string text = nlohmann::json{
      {"seconds", found.seconds},
      {"numbers", found.numbers},
      {"steady_bpm", found.steady_bpm.value_or(0)},
      {"confidence", found.confidence},
      {"follows_tag", found.follows_tag},
      {"length",
       found.length_seconds}}.dump();
  // A cache that cannot be written costs only time.
  std::ignore = platform::replace_file(file_, checksum_of(text) + text);
}

}  // namespace beatd
