#pragma once

#include "conductor/library.hpp"
#include "conductor/playlist_cursor.hpp"

namespace beatd {

/// A named state or, with a `step`, the next or previous item. What is set overrides the rule.
struct StateRequest {
  std::string name{};
  int step = 0;
  std::optional<Entrance> enter{};
  std::optional<FadeLength> fade{};
  std::optional<Nanoseconds> notice{};
};

/// Where a change of music leads, and by which rule.
struct Route {
  std::string state;
  std::string segment{};
  std::optional<PlaylistCursor> cursor{};
  Rule rule{};
  SongTime wait{};     ///< Silence before it.
  bool stays = false;  ///< The player is there already.
};

/// Where a segment is entered.
struct Entering {
  SongTime place{};
  std::string warning{};  ///< Set if that is not where the rule says.
};

/// What follows what on one player. It knows nothing of frames or voices.
struct Sequence {
  /// The segment that a bridge segment leads to, and how that is entered.
  struct BeyondBridge {
    std::string segment;
    Entrance enter;
    double beats = 0;
  };
  struct Left {
    std::string_view segment;  ///< Of a Name, which is never freed.
    SongTime place;
  };

  std::string state{};
  std::string segment{};              ///< The id of the one that is selected; empty for none.
  std::optional<Region> loop{};       ///< Its end is kForever for "to the exit".
  std::optional<int> repeats_left{};  ///< Of the loop; empty for no limit.
  bool loop_by_command = false;
  std::optional<PlaylistCursor> cursor{};
  std::optional<BeyondBridge> beyond_bridge{};
  std::uint64_t transitions = 0;  ///< Since the show began; varies the seed of playlists.
  std::vector<Left> last_left{};  ///< Not a map, because players are copied often.

  /// Selects a segment, with the loop that it or its playlist gives it.
  void select(const Library& library, const std::string& id);
  /// Takes the selected segment's loop and the playlist from a show that was read again.
  /// Throws Error if that lacks something that is in use.
  void rebind(const Library& library);

  /// `in_gap` says that the selected item has not begun. Throws Error.
  [[nodiscard]] Route route(const Library& library, const StateRequest& request, bool in_gap) const;
  /// Whether other music comes when the selected segment has played out.
  [[nodiscard]] bool has_next(const Show& show) const;
  /// Where that leads, unless this is a bridge segment.
  [[nodiscard]] Route route_onward(const Library& library) const;

  /// Notes where the selected segment is left for `last_left`; nowhere if it has played out.
  void leave(const Library& library, std::optional<SongTime> place);
  /// Selects where a route leads or, with `bridged`, its bridge segment if it has one. `beats` is
  /// how far the old segment had come.
  Entering follow(const Library& library, const Route& route, double beats, bool bridged);
  /// Selects what the bridge segment leads to.
  Entering leave_bridge(const Library& library);

 private:
  [[nodiscard]] Route route_to_state(const Show& show, const std::string& name) const;
  [[nodiscard]] const Rule& rule_to(const Show& show, const Route& route, bool between_items) const;
  [[nodiscard]] Entering enter(const Segment& entered, const Entrance& entrance,
                               double beats) const;
};

}  // namespace beatd
