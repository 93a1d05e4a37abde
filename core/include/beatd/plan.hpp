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

/// Names one pass through a segment by how it came about, so it is the same in every plan.
struct Occurrence {
  std::uint64_t load = 0;     ///< The command that loaded its show.
  std::uint64_t command = 0;  ///< The command that began the chain of passes.
  std::uint64_t pass = 0;

  auto operator<=>(const Occurrence&) const = default;
  [[nodiscard]] Occurrence next() const { return {load, command, pass + 1}; }
};

/// The first part of an event's id. No two voices share one. When a plan drops an event and a later
/// plan brings it back, it comes with a new serial, so an id that was cancelled never returns.
using Serial = std::uint64_t;

/// The serials of one voice's events.
struct Serials {
  struct Stretch {
    SongTime from;
    Serial serial;
  };
  struct ReturnedCue {
    Serial serial;
    SongTime start{};  ///< These two are the cue's, and say when this can be forgotten.
    SongTime end{};
  };

  Serial voice = 0;  ///< Also of each event that none of the others covers.
  Serial exit = 0;   ///< Of those two marks; 0 while the voice has no such mark.
  Serial end = 0;
  std::vector<Stretch> stretches{};            ///< In order. Each lasts until the next.
  std::map<std::int64_t, ReturnedCue> cues{};  ///< By their ids.

  [[nodiscard]] Serial at(SongTime time) const;
  /// The same for the start and the end of a span.
  [[nodiscard]] Serial of(const Cue& cue) const;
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
  bool rings_out = false;        ///< It was cut, but an overlay carries its sound on.
};

/// One unbroken pass through part of a segment, placed in a player's time.
struct Voice {
  enum class Opening { entry, jump, loop, transition };
  /// A `cut` stays in the segment; a `transition`, which may be to silence, leaves it.
  enum class Closing { end, loop, cut, next, transition };
  enum class Role {
    grid,       ///< Carries the beats, the position and every kind of event.
    stinger,    ///< Carries its cues.
    pre_entry,  ///< These two carry point cues.
    post_exit,
    fade,  ///< The far side of a crossfade. Carries nothing.
  };

  std::shared_ptr<const Segment> segment;
  Occurrence occurrence{};
  Serials serials{};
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
  /// Either may be kHeldFrame.
  Frame placed_at{};
  Frame cut_at{};

  std::int64_t loop_index = 0;
  SongTime played_before{};
  double beats_before = 0;
  Sound sound{};
  /// Set if the cues were edited in mid-pass: the old ones up to there, and the new ones after.
  std::optional<CueList> spliced_cues{};

  [[nodiscard]] const CueList& cues() const {
    return spliced_cues ? *spliced_cues : segment->score->cues;
  }
  /// Whether it has the mark `exit`, which a loop or a seek does not give.
  [[nodiscard]] bool exits() const {
    return end != kNever && closing != Closing::loop && closing != Closing::cut;
  }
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

/// What is published on `transport/`, when it is heard.
struct TransportEvent {
  std::string name;
  Frame frame;                ///< It may be kHeldFrame.
  std::uint64_t command = 0;  ///< That caused it.
  Payload payload{};
  bool is_fault = false;  ///< Something went otherwise than was asked, so it is logged too.
  Serial serial = 0;
};

struct Player {
  std::string name;
  Transport transport;
  /// In order, without overlap; these carry the grid. Between them the player is stopped.
  std::vector<Voice> voices{};
  /// Voices in the other roles, which sound over those.
  std::vector<Voice> overlays{};
  std::vector<TransportEvent> transport_events{};  ///< In order.
  std::vector<Tail> tails{};
  Envelope gain{};
  std::map<std::string, Envelope> layers{};  ///< By the names of stems.
  /// It is in the plan only so that its last events can be sent.
  bool removed = false;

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
  std::vector<Player> players;  ///< The first is `main`.

  /// Null if there is none, or it has been removed.
  [[nodiscard]] const Player* find(std::string_view player) const;
};

}  // namespace beatd
