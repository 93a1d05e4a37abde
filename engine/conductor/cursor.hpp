#pragma once

#include "conductor/show.hpp"

namespace beatd {

/// A place in a playlist. Its choices depend only on its seed and on how far it has come.
class Cursor {
 public:
  struct Place {
    std::uint64_t seed = 0;
    std::uint64_t position = 0;
    std::vector<std::size_t> picks{};     ///< The latest, for go_back().
    std::optional<std::size_t> opener{};  ///< Comes first in a shuffle that has begun anew.
  };

  Cursor(std::shared_ptr<const Playlist> playlist, std::uint64_t seed);
  /// Goes on from `segment`, though the playlist may have changed since it had `length` items.
  Cursor(std::shared_ptr<const Playlist> playlist, Place place, const std::string& segment,
         std::size_t length);

  [[nodiscard]] const Place& place() const { return place_; }

  [[nodiscard]] const Playlist& playlist() const { return *playlist_; }
  [[nodiscard]] const Playlist::Item& item() const { return playlist_->items[place_.picks.back()]; }
  [[nodiscard]] bool has_next() const;

  void advance();
  /// At the first item, it stays there.
  void go_back();
  /// Goes on from the same item, if it is still there, in an edited playlist.
  void rebind(std::shared_ptr<const Playlist> playlist);

 private:
  void go_to(const std::string& segment);
  [[nodiscard]] std::size_t pick() const;
  [[nodiscard]] std::vector<std::size_t> shuffled(std::uint64_t round) const;

  std::shared_ptr<const Playlist> playlist_;
  Place place_;
};

}  // namespace beatd
