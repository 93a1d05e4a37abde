#pragma once

#include "conductor/show.hpp"

namespace beatd {

/// A place in a playlist, and in each playlist within it, down to a segment. Its choices depend
/// only on its seed and on how far it has come.
class PlaylistCursor {
 public:
  /// How far one playlist has come.
  struct Progress {
    std::uint64_t seed = 0;
    std::uint64_t position = 0;
    std::vector<std::size_t> picks{};     ///< The latest items, for go_back().
    std::optional<std::size_t> opener{};  ///< Comes first in a shuffle that has begun anew.
  };
  /// The same with names, by which it is found again in an edited show.
  struct Mark {
    std::string playlist;
    std::string item;
    std::size_t length = 0;
    Progress progress;
  };

  PlaylistCursor(std::shared_ptr<const Playlist> playlist, std::uint64_t seed);
  /// Goes on from the same items, as far as they are still there. Throws Error if the outermost
  /// playlist has gone.
  PlaylistCursor(const Show& show, const std::vector<Mark>& marks);

  /// The outermost first.
  [[nodiscard]] std::vector<Mark> marks() const;
  [[nodiscard]] const Playlist& outermost() const { return *levels_.front().playlist; }
  [[nodiscard]] const Playlist::Item& item() const { return levels_.back().item(); }
  [[nodiscard]] bool has_next() const;

  /// Returns the playlist whose next item it took.
  const Playlist& advance();
  /// At the first item, it stays there.
  void go_back();
  /// Returns false, and stays, if the segment is in none of its playlists.
  bool go_to(const std::string& segment);

 private:
  struct Level {
    std::shared_ptr<const Playlist> playlist;
    std::optional<int> rounds;  ///< Empty for no limit.
    Progress progress;

    [[nodiscard]] const Playlist::Item& item() const {
      return playlist->items[progress.picks.back()];
    }
    [[nodiscard]] bool has_next() const;
    [[nodiscard]] std::size_t pick() const;
    [[nodiscard]] std::vector<std::size_t> shuffled(std::uint64_t round) const;
    void jump_to(std::size_t index);
  };

  void add_level(std::shared_ptr<const Playlist> playlist, std::uint64_t seed);
  /// Enters the playlist that the innermost item is. Returns false if that is a segment.
  bool descend();

  std::vector<Level> levels_;
};

}  // namespace beatd
