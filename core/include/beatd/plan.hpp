#pragma once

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
  SongTime length{};  ///< Zero for no fade.
};

/// How a voice is heard. Clients do not get this part.
struct Sound {
  Fade fade_in{};
  /// Set where the voice joins another pass of a loop, so that resampling reads across the seam.
  std::optional<Region> loop_before{};
  std::optional<Region> loop_after{};
};

/// One unbroken pass through part of a segment, placed in a player's time.
struct Voice {
  enum class Opening { entry, jump, loop };
  enum class Closing { end, loop, cut };

  std::shared_ptr<const Segment> segment;
  Occurrence occurrence{};
  PlayerTime start{};
  PlayerTime end = kNever;
  SongTime from{};                ///< The place in the song at `start`.
  SongTime events_to = kForever;  ///< Events from here on belong to whatever follows.
  Opening opening = Opening::entry;
  Closing closing = Closing::end;
  /// The frames of the commands that placed and cut it. In a pause, time alone cannot tell.
  Frame placed_at{};
  Frame cut_at{};

  std::int64_t loop_index = 0;
  SongTime played_before{};
  double beats_before = 0;
  Sound sound{};

  [[nodiscard]] SongTime song_time(PlayerTime time) const { return from + (time - start); }
  [[nodiscard]] PlayerTime player_time(SongTime time) const { return start + (time - from); }
  [[nodiscard]] SongTime to() const { return end == kNever ? kForever : song_time(end); }
};

/// The last moments of a voice that was paused or cut, fading out. It carries no events.
struct Tail {
  Voice voice;
  Span motion;  ///< Starts where the tail does.
};

/// A change of transport, to be published when it is heard.
struct Notice {
  std::string name;
  Frame frame;
  Occurrence occurrence;
};

struct Player {
  std::string name;
  Transport transport;
  /// In order, without overlap; these carry the grid. Between them the player is stopped.
  std::vector<Voice> voices{};
  std::vector<Notice> notices{};
  std::vector<Tail> tails{};
  Envelope gain{};

  /// The last voice to have begun by a frame, though it may have ended; null if none has.
  [[nodiscard]] const Voice* voice_at(ExactFrame frame) const;
};

/// Everything that will be played and lately was. Sound and events are both read from it.
struct Plan {
  std::string run_id;
  std::uint64_t version = 0;
  SampleRate rate;
  Frame horizon;  ///< Nothing is known from here on.
  FrameCount declick = 0;
  /// A player keeps its place in this list for the whole run.
  std::vector<Player> players;

  [[nodiscard]] const Player* find(std::string_view player) const;
};

}  // namespace beatd
