#pragma once

#include <bitset>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "beatd/hash.hpp"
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

/// Whether a name is `family`, or starts with it and a slash. An empty family holds every name.
inline bool is_in_family(std::string_view name, std::string_view family) {
  return family.empty() ||
         (name.starts_with(family) && (name.size() == family.size() || name[family.size()] == '/'));
}

/// A few hundred neighbouring cues. Versions of a list share the blocks that an edit left alone, so
/// an edit copies one block, and a client fetches one.
class CueBlock {
 public:
  using Cues = std::vector<std::shared_ptr<const Cue>>;

  /// The cues are in order of time, and there is at least one.
  explicit CueBlock(Cues cues);

  [[nodiscard]] const Cues& cues() const { return cues_; }
  [[nodiscard]] Hash hash() const { return hash_; }
  /// Of the span that ends last; -kForever if it has no spans.
  [[nodiscard]] SongTime latest_end() const { return latest_end_; }
  /// False only if no cue here is of that family, so that a search can skip the block.
  [[nodiscard]] bool may_hold(std::string_view family) const;

 private:
  Cues cues_;
  Hash hash_ = 0;
  SongTime latest_end_ = -kForever;
  std::bitset<4096> families_;  ///< A bit for the hash of each name up to its first slash.
};

/// Cues in order of time. It never changes, and is cheap to copy, search and edit at any size.
class CueList {
 public:
  using Blocks = std::vector<std::shared_ptr<const CueBlock>>;

  class Iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = Cue;
    using difference_type = std::ptrdiff_t;
    using pointer = const Cue*;
    using reference = const Cue&;

    const Cue& operator*() const { return *(*block)->cues()[offset]; }
    const Cue* operator->() const { return &**this; }
    Iterator& operator++();
    Iterator operator++(int);
    auto operator<=>(const Iterator&) const = default;

    const std::shared_ptr<const CueBlock>* block = nullptr;
    std::size_t offset = 0;
  };

  /// Neighbouring cues of a list, which must outlive this.
  struct Range {
    Iterator first;
    Iterator last;  ///< One past the end.

    [[nodiscard]] Iterator begin() const { return first; }
    [[nodiscard]] Iterator end() const { return last; }
    [[nodiscard]] bool empty() const { return first == last; }
    [[nodiscard]] std::size_t size() const;
    const Cue& operator[](std::size_t index) const;
    [[nodiscard]] const Cue& front() const { return *first; }
    [[nodiscard]] const Cue& back() const { return (*this)[size() - 1]; }
  };

  CueList() : CueList(Blocks{}) {}
  explicit CueList(std::vector<Cue> cues);
  /// The blocks are in order of time.
  explicit CueList(Blocks blocks);
  /// Gives the cues ids in the order in which they are heard.
  static CueList numbered(std::vector<Cue> cues);

  [[nodiscard]] Range all() const;
  /// Cues that start in [from, to).
  [[nodiscard]] Range starting(SongTime from, SongTime to) const;
  /// The same, of one family.
  [[nodiscard]] std::vector<const Cue*> starting(SongTime from, SongTime to,
                                                 std::string_view family) const;
  /// Span cues that start before `to` and end at or after `from`.
  [[nodiscard]] std::vector<const Cue*> spans_touching(SongTime from, SongTime to) const;
  /// The first cue of that name, or null.
  [[nodiscard]] const Cue* find(std::string_view name) const;
  /// The cues that `earlier` lacks, or has with another name, time or payload.
  [[nodiscard]] std::vector<const Cue*> added_since(const CueList& earlier) const;

  /// With one more cue, after any others at its time.
  [[nodiscard]] CueList with(Cue cue) const;
  /// Without the cues of that name.
  [[nodiscard]] CueList without(std::string_view name) const;
  /// Without that one of its cues.
  [[nodiscard]] CueList without(const Cue& cue) const;
  /// Its own cues that start before `time`, and those of `later` from there on.
  [[nodiscard]] CueList followed_by(const CueList& later, SongTime time) const;

  [[nodiscard]] const Blocks& blocks() const { return index_->blocks; }
  [[nodiscard]] Hash hash() const { return index_->hash; }

 private:
  struct Index {
    Blocks blocks;
    /// For each block, the latest end of a span in it or before it, so a search can skip them.
    std::vector<SongTime> latest_ends{};
    Hash hash = 0;
  };

  [[nodiscard]] Iterator first_from(SongTime time) const;
  /// Its cues before `end`, then `between`, then those of `later` from `start` on.
  [[nodiscard]] CueList spliced(Iterator end, const CueBlock::Cues& between, const CueList& later,
                                Iterator start) const;

  std::shared_ptr<const Index> index_;
};

}  // namespace beatd
