#pragma once

#include "conductor/show.hpp"

namespace beatd {

/// A place in a playlist. Its choices depend only on its seed and on how far it has come.
class Cursor {
 public:
  Cursor(std::shared_ptr<const Playlist> playlist, std::uint64_t seed);

  [[nodiscard]] const Playlist& playlist() const { return *playlist_; }
  [[nodiscard]] const Playlist::Item& item() const { return playlist_->items[picks_.back()]; }
  [[nodiscard]] bool has_next() const;

  void advance();
  /// At the first item, it stays there.
  void go_back();
  /// Goes on from the same item, if it is still there, in an edited playlist.
  void rebind(std::shared_ptr<const Playlist> playlist);

 private:
  [[nodiscard]] std::size_t pick() const;
  [[nodiscard]] std::vector<std::size_t> shuffled(std::uint64_t round) const;

  std::shared_ptr<const Playlist> playlist_;
  std::uint64_t seed_;
  std::uint64_t position_ = 0;
  std::vector<std::size_t> picks_;  ///< The latest, for go_back().
};

}  // namespace beatd
