#pragma once

#include <variant>

#include "conductor/player_model.hpp"
#include "conductor/score_edits.hpp"

namespace beatd {

/// All that the conductor and the queues need to know of a kind of command. Each action states its
/// own, and the compiler refuses one that leaves out any part.
struct Policy {
  /// What it changes of the events that other commands may wait for.
  enum class Changes { nothing, timing, score };
  /// What it is about. A command about the music is dropped if other music is loaded first.
  enum class Subject { player, music };
  enum class Audio { not_needed, needed };
  /// A command that would start a player does not wait for that player's own grid.
  enum class Starts { never, if_silent, if_stopped_or_paused };
  /// What it does for a player that does not exist.
  enum class Makes { no_player, empty_player, player_on_main_show };
  /// The earlier commands for its player that it takes the place of. Each includes those before it.
  enum class Replaces {
    nothing,
    jumps,       ///< Those that still wait for their audio.
    states,      ///< Changes of state that have not landed.
    music,       ///< Those about the music.
    everything,  ///< Also those that wait for its grid.
  };

  constexpr Policy(Changes its_changes, Subject its_subject, Audio its_audio, Starts its_starts,
                   Makes its_makes, Replaces its_replaces)
      : changes(its_changes),
        subject(its_subject),
        audio(its_audio),
        starts(its_starts),
        makes(its_makes),
        replaces(its_replaces) {}

  Changes changes;
  Subject subject;
  Audio audio;
  Starts starts;
  Makes makes;
  Replaces replaces;
};

/// Where a player was when it was saved.
struct Bookmark {
  Library library;
  Sequence sequence{};
  Controls controls{};
  double gain = 1;
  SongTime place{};
  std::int64_t loop_index = 0;
  bool stopped = false;
};

/// What a player can be told to do. Each has a policy here, and a perform() in actions.cpp.
namespace action {

using Changes = Policy::Changes;
using Subject = Policy::Subject;
using Audio = Policy::Audio;
using Starts = Policy::Starts;
using Makes = Policy::Makes;
using Replaces = Policy::Replaces;

struct Play {
  static constexpr Policy kPolicy{Changes::timing,  Subject::player,
                                  Audio::needed,    Starts::if_stopped_or_paused,
                                  Makes::no_player, Replaces::nothing};
};
struct Pause {
  static constexpr Policy kPolicy{Changes::timing, Subject::player,  Audio::not_needed,
                                  Starts::never,   Makes::no_player, Replaces::nothing};
};
struct Resume {
  static constexpr Policy kPolicy = Play::kPolicy;
};
struct Stop {
  static constexpr Policy kPolicy{Changes::timing, Subject::player,  Audio::not_needed,
                                  Starts::never,   Makes::no_player, Replaces::everything};
};
struct RemovePlayer {
  static constexpr Policy kPolicy = Stop::kPolicy;
};
struct Seek {
  static constexpr Policy kPolicy{Changes::timing, Subject::music,   Audio::needed,
                                  Starts::never,   Makes::no_player, Replaces::jumps};
  Place place;
};
struct Loop {
  static constexpr Policy kPolicy{Changes::timing, Subject::music,   Audio::needed,
                                  Starts::never,   Makes::no_player, Replaces::nothing};
  bool on = true;
  std::optional<Place> start{};
  std::optional<Place> end{};
};
struct Speed {
  static constexpr Policy kPolicy = Pause::kPolicy;
  double factor = 1;
  Nanoseconds over{};
};
struct Gain {
  static constexpr Policy kPolicy{Changes::nothing, Subject::player,  Audio::not_needed,
                                  Starts::never,    Makes::no_player, Replaces::nothing};
  double level = 1;
  Nanoseconds over{};
};
struct Load {
  static constexpr Policy kPolicy{Changes::timing,     Subject::player,
                                  Audio::needed,       Starts::if_stopped_or_paused,
                                  Makes::empty_player, Replaces::music};
  std::shared_ptr<const Show> show{};
  bool paused = false;
  std::shared_ptr<const Bookmark> bookmark{};  ///< Where to go on from, if not the top.
};
struct State {
  static constexpr Policy kPolicy{
      Changes::timing, Subject::music, Audio::needed, Starts::if_silent, Makes::player_on_main_show,
      Replaces::states};
  StateRequest request;
};
struct Restart {
  static constexpr Policy kPolicy{Changes::timing,  Subject::music,
                                  Audio::needed,    Starts::if_stopped_or_paused,
                                  Makes::no_player, Replaces::music};
};
struct PlayStinger {
  static constexpr Policy kPolicy{Changes::timing,
                                  Subject::music,
                                  Audio::needed,
                                  Starts::if_silent,
                                  Makes::player_on_main_show,
                                  Replaces::nothing};
  std::string name;
  bool synced = false;  ///< It is the sync point that lands, not the start.
};
struct Layer {
  static constexpr Policy kPolicy{Changes::nothing, Subject::music,   Audio::not_needed,
                                  Starts::never,    Makes::no_player, Replaces::nothing};
  std::string name;
  double level = 1;
  Nanoseconds over{};
};
struct SetParameter {
  static constexpr Policy kPolicy{Changes::timing, Subject::music,   Audio::not_needed,
                                  Starts::never,   Makes::no_player, Replaces::nothing};
  std::string name;
  double value = 0;
  std::optional<Nanoseconds> over{};
};
struct AddCue {
  static constexpr Policy kPolicy{Changes::score, Subject::music,   Audio::not_needed,
                                  Starts::never,  Makes::no_player, Replaces::nothing};
  std::string name;
  std::string segment;  ///< Empty for the selected one.
  Place place;
  SongTime duration{};
  Payload payload{};
};
struct RemoveCue {
  static constexpr Policy kPolicy = AddCue::kPolicy;
  std::string name;
  std::string segment{};
};
struct Regrid {
  static constexpr Policy kPolicy = AddCue::kPolicy;
  GridRepair repair;
  double seconds = 0;  ///< Of a nudge.
};
/// What listening found in a song that waited for its beats.
struct GiveBeats {
  static constexpr Policy kPolicy = AddCue::kPolicy;
  std::shared_ptr<const Segment> heard;
  std::optional<TempoMap> tempo;
  MeterMap meters;

  /// Whether the player's library has that song, still without its beats.
  [[nodiscard]] bool is_for(const PlayerModel& player) const;
};
struct Reload {
  static constexpr Policy kPolicy = AddCue::kPolicy;
  RereadShow reread{};
};

}  // namespace action

using Action =
    std::variant<action::Play, action::Pause, action::Resume, action::Stop, action::RemovePlayer,
                 action::Seek, action::Loop, action::Speed, action::Gain, action::Load,
                 action::State, action::Restart, action::PlayStinger, action::Layer,
                 action::SetParameter, action::AddCue, action::RemoveCue, action::Regrid,
                 action::GiveBeats, action::Reload>;

inline const Policy& policy_of(const Action& action) {
  return std::visit(
      [](const auto& each) -> const Policy& { return std::decay_t<decltype(each)>::kPolicy; },
      action);
}

/// Frames must not go back. Throws Error if the action makes no sense here, and may then have
/// changed the player in part.
void perform(const Action& action, PlayerModel& player, const Moment& moment);

}  // namespace beatd
