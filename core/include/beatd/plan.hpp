#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "beatd/envelope.hpp"
#include "beatd/segment.hpp"
#include "beatd/transport.hpp"

namespace beatd {

/// How far a plan reaches, both ahead and back.
constexpr std::chrono::seconds kPlanReach{20};
/// An event this close before a seam counts as on it: files are cut to whole samples.
constexpr SongTime kSeamGrace = std::chrono::milliseconds{1};

/// Names one pass through a segment, the same in every plan that holds it.
struct Occurrence {
  std::uint64_t command = 0;  ///< The command that began the chain of passes.
  std::uint64_t pass = 0;

  auto operator<=>(const Occurrence&) const = default;
};

struct Fade {
  PlayerTime start{};
  SongTime length{};         ///< Zero for no fade.
  bool equal_power = false;  ///< For a crossfade, rather than against a click.
};

/// How a voice is heard. Clients do not get this part.
struct Sound {
  Fade fade_in{};
  Fade fade_out{};
  /// Set where the voice joins another pass of a loop, so that resampling reads across the seam.
  std::optional<Region> loop_before{};
  std::optional<Region> loop_after{};
  std::optional<Region> loop{};  ///< What it will loop, joined or not.
};

/// One unbroken pass through part of a segment, placed in a player's time.
struct Voice {
  enum class Opening { entry, jump, loop, transition };
  /// A `cut` stays in the segment; a `transition`, which may be to silence, leaves it.
  enum class Closing { end, loop, cut, next, transition };
  enum class Role {
    grid,     ///< Carries the beats, the position and every kind of event.
    stinger,  ///< Carries its cues.
    edge,     ///< A pre-entry or post-exit. Carries point cues.
    fade,     ///< The far side of a crossfade. Carries nothing.
  };

  std::shared_ptr<const Segment> segment;
  Occurrence occurrence{};
  PlayerTime start{};
  PlayerTime end = kNever;
  SongTime from{};  ///< The place in the song at `start`.
  /// Events of the song outside these belong to whatever comes before or after.
  SongTime events_from = from;
  SongTime events_to = kForever;
  Role role = Role::grid;
  Opening opening = Opening::entry;
  Closing closing = Closing::end;
  /// The frames of the commands that placed and cut it. In a pause, time alone cannot tell.
  Frame placed_at{};
  Frame cut_at{};

  std::int64_t loop_index = 0;
  SongTime played_before{};
  double beats_before = 0;
  Sound sound{};

  [[nodiscard]] bool was_cut() const {
    return closing == Closing::cut || closing == Closing::transition;
  }
  /// Whether another voice takes over when this one ends by itself.
  [[nodiscard]] bool goes_on() const {
    return closing == Closing::loop || closing == Closing::next;
  }
  [[nodiscard]] SongTime song_time(PlayerTime time) const { return from + (time - start); }
  [[nodiscard]] PlayerTime player_time(SongTime time) const { return start + (time - from); }
  [[nodiscard]] SongTime to() const { return end == kNever ? kForever : song_time(end); }
};

/// The last moments of a voice that was paused or cut, fading out. It carries no events.
struct Tail {
  Voice voice;
  Motion motion;  ///< Starts where the tail does.
};

/// A change of transport, to be published when it is heard.
struct Notice {
  std::string name;
  Frame frame;
  Occurrence occurrence;
  std::string state{};                  ///< The new one, if the notice is `state`.
  std::optional<PlayerTime> held_at{};  ///< In place of the frame, if it lies beyond a pause.
};

struct Player {
  std::string name;
  Transport transport;
  /// In order, without overlap; these carry the grid. Between them the player is stopped.
  std::vector<Voice> voices{};
  /// Voices in the other roles, which sound over those.
  std::vector<Voice> overlays{};
  std::vector<Notice> notices{};
  std::vector<Tail> tails{};
  Envelope gain{};
  std::map<std::string, Envelope> layers{};  ///< By the names of stems.

  /// The last voice to have begun by a frame, though it may have ended; null if none has.
  [[nodiscard]] const Voice* voice_at(ExactFrame frame) const;
};

/// Everything that will be played and lately was. Sound and events are both read from it.
struct Plan {
  std::string run_id;
  std::uint64_t version = 0;
  SampleRate rate;
  Frame horizon;    ///< Nothing is known from here on.
  Frame made_at{};  ///< What was heard before this is as the version before had it.
  FrameCount declick = 0;
  /// A player keeps its place in this list for the whole run.
  std::vector<Player> players;

  [[nodiscard]] const Player* find(std::string_view player) const;
};

}  // namespace beatd
