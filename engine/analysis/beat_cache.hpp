#pragma once

#include "analysis/listening.hpp"

namespace beatd {

/// What was found before in the same audio with the same hints, wherever its files were. It never
/// fails: what cannot be read is worked out again, and what cannot be written is not kept.
class BeatCache {
 public:
  BeatCache(const AudioPaths& paths, const BeatHints& hints);

  [[nodiscard]] std::optional<FoundBeats> read() const;
  void write(const FoundBeats& found) const;

 private:
  std::filesystem::path file_;  ///< Empty if there is nowhere to keep it.
};

}  // namespace beatd
