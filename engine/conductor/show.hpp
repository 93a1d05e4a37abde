#pragma once

#include <map>
#include <string>
#include <vector>

#include "beatd/error.hpp"
#include "beatd/plan.hpp"
#include "beatd/topic.hpp"
#include "beatd/words/text.hpp"

namespace beatd {

/// Each pass is a voice of its own, so this bounds the size of a plan.
constexpr SongTime kShortestLoop = std::chrono::milliseconds{50};

/// Throws Error unless it is from 0 to 16.
void check_gain(double level);

/// The loop that a segment's files give, on whole samples, if it can be played.
std::optional<Region> usable_marked_loop(const Segment& segment);
/// With neither place, its marked loop or else all of it. Throws Error if it cannot be played.
Region loop_between(const Segment& segment, const std::optional<Place>& start,
                    const std::optional<Place>& end);

/// A fade's length, in the music's own time.
struct FadeLength {
  SongTime time{};
  double beats = 0;
  double bars = 0;

  /// Throws Error. `2s`, `4beats`, `1bar`.
  static FadeLength parse(std::string_view text);
  [[nodiscard]] SongTime from(const Score& score, SongTime start) const;
};

/// Where the new segment is entered.
struct Entrance {
  enum class Kind { entry, same_beat, last_left, cue };

  Kind kind = Kind::entry;
  std::string cue{};

  /// Throws Error. `entry`, `same_beat`, `last_left`, `cue/NAME`.
  static Entrance parse(std::string_view text);
  [[nodiscard]] std::string text() const;
};

/// Throws Error unless it is a time from 0 to 10 s.
Nanoseconds parse_notice(std::string_view text);

struct Rule {
  /// A segment, playlist or state; `*` for any; `boss*` for any that starts so.
  std::string from = "*";
  std::string to = "*";
  std::optional<Selector> leave = Selector::all(EventKind::bar);  ///< Empty for at once.
  Entrance enter{};
  FadeLength fade_out{};
  FadeLength fade_in{};
  std::string bridge{};
  Nanoseconds notice{};
};

struct Playlist {
  enum class Order { sequence, shuffle, random };
  struct Item {
    std::string name;
    std::optional<int> times = 1;  ///< Empty to loop without end.
    double weight = 1;
    std::shared_ptr<const Playlist> playlist{};  ///< Null if it is a segment.
  };

  std::string name;
  std::vector<Item> items{};
  Order order = Order::sequence;
  bool loop = true;
  SongTime wait{};
};

struct Stinger {
  std::shared_ptr<const Segment> segment;
  SongTime sync{};
  SongTime cooldown{};
  std::optional<Selector> at = Selector::all(EventKind::beat);
};

/// Straight lines through points that are in order, and level beyond them.
struct Curve {
  std::vector<std::pair<double, double>> points;

  [[nodiscard]] double at(double x) const;
};

struct Parameter {
  double value = 0;
  Nanoseconds glide{};
  std::map<std::string, Curve> layers{};
  std::optional<Curve> speed{};
};

/// What one side of a transition is called, from the most particular name to the least.
struct Side {
  std::string_view segment;
  std::string_view playlist;
  std::string_view state;
};

/// What a show was loaded from. Only the code that loads and saves shows looks inside.
struct Origin;

/// Segments, and the ways between them. It has been checked whole: every name in it exists.
struct Show {
  std::string source{};  ///< Equal for two shows that were read from the same files.
  std::string start{};
  std::uint64_t seed = 1;
  std::map<std::string, std::shared_ptr<const Segment>> segments{};
  std::map<std::string, std::shared_ptr<const Playlist>> playlists{};
  /// Each names a segment or playlist, and each of those is a state too.
  std::map<std::string, std::string> states{};
  std::map<std::string, std::string> follows{};  ///< The state after a segment, if it names one.
  std::map<std::string, Stinger> stingers{};
  std::map<std::string, double> layers{};  ///< Every stem's name, with its first gain.
  std::map<std::string, Parameter> parameters{};
  std::vector<Rule> rules{Rule{}};      ///< The first matches everything.
  std::vector<std::string> warnings{};  ///< From reading it.
  std::map<std::string, std::string>
      former_names{};  ///< Of segments, as resume files may have them.

  std::shared_ptr<const Origin> origin{};

  /// Makes it a state too, and its stems layers. The first to be added is the start.
  void add(std::shared_ptr<const Segment> segment);
  void add(std::shared_ptr<const Playlist> playlist);
  void add(Stinger stinger);

  /// The most specific: by both sides together, then by `to`, then the later one.
  /// `between_items` leaves out the rules for a playlist's way in and way out: those that name the
  /// playlist or its state on one side, and have a wildcard on the other.
  [[nodiscard]] const Rule& rule_for(Side from, Side to, bool between_items = false) const;
};

template <class Map>
std::vector<std::string> names_in(const Map& map) {
  std::vector<std::string> names;
  names.reserve(map.size());
  for (const auto& entry : map) {
    names.push_back(entry.first);
  }
  return names;
}

/// Throws Error, with the nearest valid name.
template <class Map>
const auto& named(const Map& map, std::string_view kind, const std::string& name) {
  const auto found = map.find(name);
  if (found == map.end()) {
    throw Error(words::unknown_name(kind, name, names_in(map)));
  }
  return found->second;
}

}  // namespace beatd
