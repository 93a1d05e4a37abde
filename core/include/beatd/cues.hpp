#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "beatd/time.hpp"

namespace beatd {

using Payload = std::map<std::string, std::string>;

constexpr std::size_t kLongestCueName = 1024;  ///< In bytes.

/// A named point in a song or, with a duration, a span.
struct Cue {
  std::string name;
  SongTime time{};
  SongTime duration{};
  Payload payload{};
  std::int64_t id = 0;  ///< Unique in its list, and kept when other cues come and go.

  [[nodiscard]] SongTime end() const { return time + duration; }
};

/// Cues in order of time, searchable without reading them all.
class CueList {
 public:
  CueList() = default;
  /// Ids below `used_ids` have been given out before, though their cues may have gone.
  explicit CueList(std::vector<Cue> cues, std::int64_t used_ids = 0);
  /// Gives the cues ids in the order in which they are heard.
  static CueList numbered(std::vector<Cue> cues);

  [[nodiscard]] const std::vector<Cue>& all() const { return cues_; }
  [[nodiscard]] std::int64_t next_id() const { return next_id_; }
  /// Cues that start in [from, to).
  [[nodiscard]] std::span<const Cue> starting(SongTime from, SongTime to) const;
  /// Span cues that start before `to` and end at or after `from`.
  [[nodiscard]] std::vector<const Cue*> spans_touching(SongTime from, SongTime to) const;
  /// The first cue of that name, or null.
  [[nodiscard]] const Cue* find(std::string_view name) const;

 private:
  struct SpanEntry {
    std::size_t cue;
    SongTime latest_end;  ///< Of this span and all before it, so a search can skip them.
  };

  std::vector<Cue> cues_;
  std::vector<SpanEntry> spans_;
  std::int64_t next_id_ = 0;
};

}  // namespace beatd
