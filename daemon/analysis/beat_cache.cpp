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
constexpr int kFinderVersion = 1;

std::string checksum_of(std::string_view text) {
  return fmt::format("{:016x}\n", XXH3_64bits(text.data(), text.size()));
}

}  // namespace

BeatCache::BeatCache(const AudioPaths& paths, const BeatHints& hints) {
  const std::unique_ptr<XXH3_state_t, XXH_errorcode (*)(XXH3_state_t*)> hash(XXH3_createState(),
                                                                             XXH3_freeState);
  XXH3_128bits_reset(hash.get());
  const BpmRange range = hints.range.value_or(BpmRange{0, 0});
  std::string bytes = fmt::format("{} {} {} {} {}", kFinderVersion, range.lowest, range.highest,
                                  hints.bpm.value_or(0), hints.meter ? hints.meter->name() : "");
  XXH3_128bits_update(hash.get(), bytes.data(), bytes.size());
  bytes.resize(std::size_t{1} << 16);
  for (const auto& path : paths) {
    for (std::ifstream file(path, std::ios::binary); file;) {
      const auto count = file.read(bytes.data(), std::ssize(bytes)).gcount();
      XXH3_128bits_update(hash.get(), bytes.data(), static_cast<std::size_t>(count));
    }
  }
  const XXH128_hash_t digest = XXH3_128bits_digest(hash.get());
  if (const auto folder = platform::user_folder(platform::Keeps::cache); !folder.empty()) {
    file_ = folder / fmt::format("{:016x}{:016x}", digest.high64, digest.low64);
  }
}

std::optional<FoundBeats> BeatCache::read() const try {
  const Confinement anywhere(std::nullopt);
  const std::string bytes = read_bytes(file_);
  const std::string text = bytes.substr(bytes.find('\n') + 1);
  if (!bytes.starts_with(checksum_of(text))) {
    return std::nullopt;
  }
  const auto saved = nlohmann::json::parse(text);
  const double bpm = saved.at("steady_bpm");
  return FoundBeats{saved.at("seconds"), saved.at("numbers"),
                    bpm > 0 ? std::optional(bpm) : std::nullopt, saved.at("confidence"),
                    saved.at("length")};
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
      {"length",
       found.length_seconds}}.dump();
  platform::replace_file(file_, checksum_of(text) + text);
}

}  // namespace beatd
