#pragma once

#include "conductor/arrangement.hpp"
#include "conductor/order.hpp"

namespace beatd {

/// The frame on which a step lands, and the id of what it begins.
struct Moment {
  Frame frame;
  std::uint64_t id = 0;
};

/// What a player has to choose from, and has chosen.
struct Repertoire {
  std::shared_ptr<const Show> show;  ///< Null while it plays a lone song.
  std::shared_ptr<const Segment> segment;
  std::string state;
  std::map<std::string, double> parameters;  ///< Those that have been set.
  std::shared_ptr<const Origin> origin{};
};

/// One player: what it has played, and how it goes on if nothing more is said.
/// Transport is in deck.cpp, passing from voice to voice in deck_flow.cpp, shows in deck_show.cpp,
/// changes of grid in deck_grid.cpp, saving and restoring in deck_saving.cpp.
class Deck {
 public:
  /// It shares any show that `other` has.
  Deck(std::string name, SampleRate rate, FrameCount declick, const Repertoire& other = {});

  /// Throws Error if the action makes no sense here. Frames must not go back.
  void apply(const Action& action, Moment moment);
  /// Adds the voices that begin before `time`. One that would begin on it is left open, so that
  /// a command which lands there can still take its place.
  void extend_to(PlayerTime time);
  void extend_to(Frame frame) { extend_to(stage_.time_at(frame)); }
  /// Takes a new version of a segment, such as one whose true length has become known.
  void replace(const Segment& old, const std::shared_ptr<const Segment>& segment, Frame frame);
  /// Where a change of state leads from here, and by which rule. Throws Error.
  [[nodiscard]] action::Transition route(const action::State& state, Frame frame) const;
  /// It must have an origin.
  void save(Frame frame, v1::SavedPlayer& saved) const;

  [[nodiscard]] const Player& player() const { return stage_.player; }
  Arrangement& stage() { return stage_; }
  [[nodiscard]] const Repertoire& repertoire() const { return now_; }
  /// Throws Error if it has none.
  [[nodiscard]] const Show& show() const;
  [[nodiscard]] bool paused(Frame frame) const { return stage_.paused(frame); }
  [[nodiscard]] bool stopped(Frame frame) const { return stage_.stopped(frame); }

  /// Stopped, or waiting between two items: there is no grid to wait for.
  [[nodiscard]] bool silent(Frame frame) const { return stopped(frame) || stage_.waiting(frame); }

 private:
  void run(action::Play play, Moment moment);
  void run(action::Pause pause, Moment moment);
  void run(action::Resume resume, Moment moment);
  void run(action::Stop stop, Moment moment);
  void run(const action::Seek& seek, Moment moment);
  void run(const action::Loop& loop, Moment moment);
  void run(action::Speed speed, Moment moment);
  void run(action::Gain gain, Moment moment);
  void run(const action::Load& load, Moment moment);
  void run(const action::State& state, Moment moment);
  void run(const action::Transition& transition, Moment moment);
  void run(action::Restart restart, Moment moment);
  void run(const action::PlayStinger& stinger, Moment moment);
  void run(const action::Layer& layer, Moment moment);
  void run(const action::SetParameter& parameter, Moment moment);
  void run(const action::EditCues& edit, Moment moment);
  void run(action::Regrid regrid, Moment moment);
  void run(const action::GiveBeats& beats, Moment moment);
  void run(const action::Reload& reload, Moment moment);

  [[nodiscard]] const Segment& loaded() const;
  [[nodiscard]] std::optional<Region> loop_region(const action::Loop& loop) const;
  [[nodiscard]] FrameCount glide_frames(Nanoseconds over, Frame frame) const;
  void announce(std::string name, Moment moment);

  /// Makes a segment of the show the loaded one, with the loop that it or its playlist gives it.
  void select(const std::string& segment);
  void begin_voice(SongTime from, Voice::Opening opening, Moment moment);
  /// Works out where the last voice ends if it is left alone from `now` on.
  void settle(PlayerTime now);
  void begin_next_pass(const Voice& last);
  void begin_next_segment(const Voice& last);
  [[nodiscard]] SongTime place_to_enter(const Entrance& entrance, double beats) const;

  void enter_state(const std::string& state, Moment moment, bool is_news);
  void start_show(Moment moment);
  void forget_show_so_far();
  /// Gives the voice that is playing the cues of the loaded segment.
  void take_new_cues(const Segment& sounding, Frame frame);
  void update_layers(Frame frame, FrameCount length);
  [[nodiscard]] double value_of(const std::string& parameter) const;
  [[nodiscard]] double speed_from_parameters() const;

  void save_place(Frame frame, v1::SavedPlayer& saved) const;
  void restore(const action::Load& load, Moment moment);
  void restore_show(const v1::SavedPlayer& saved, Moment moment);
  void restore_place(const v1::SavedPlayer& saved, Moment moment);

  /// The segment that a bridge leads to, and how it is entered.
  struct Beyond {
    std::string segment;
    Entrance enter;
    double beats = 0;
  };

  Arrangement stage_;
  Repertoire now_;
  std::optional<Region> loop_;       ///< Its end is kForever for "to the exit".
  std::optional<int> repeats_left_;  ///< Of the loop; empty for no limit.
  std::optional<Cursor> cursor_;
  std::optional<Beyond> beyond_bridge_;
  bool rung_out_ = false;          ///< The last voice has ended, and its post-exit has been placed.
  std::uint64_t transitions_ = 0;  ///< Since the show began; varies the seed of playlists.
  struct Left {
    std::string_view segment;
    SongTime place;
  };
  std::vector<Left> last_left_;                ///< Not a map, because decks are copied often.
  std::map<std::string, double> layer_gains_;  ///< Those that have been set.
  std::map<std::string, PlayerTime> cooled_at_;
  std::map<std::string, ScoreEdits> edited_;  ///< By segment.
};

}  // namespace beatd
