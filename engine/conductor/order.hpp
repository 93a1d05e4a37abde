#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "beatd/v1/saved.pb.h"
#include "conductor/cursor.hpp"
#include "conductor/saved_edits.hpp"
#include "input/files.hpp"

namespace beatd {

/// Where a player's music came from, so that it can be read again.
struct Origin {
  v1::Load load;
  std::optional<Folders> folders;  ///< That it is confined to.
};

/// Each pass is a voice of its own, so this bounds the size of a plan.
constexpr SongTime kShortestLoop = std::chrono::milliseconds{50};
constexpr int kMaxOverlays = 128;

/// Throws Error unless it is from 0 to 16.
void check_gain(double level);

/// The loop that a segment's files give, on whole samples, if it can be played.
std::optional<Region> usable_marked_loop(const Segment& segment);

/// What a player can be told to do.
namespace action {

struct Play {};
struct Pause {};
struct Resume {};
struct Stop {};
struct Seek {
  Place place;
};
struct Loop {
  bool on = true;
  std::optional<Place> start{};
  std::optional<Place> end{};
};
struct Speed {
  double factor = 1;
  Nanoseconds over{};
};
struct Gain {
  double level = 1;
  Nanoseconds over{};
};
struct Load {
  std::shared_ptr<const Segment> segment;
  Loop loop{.on = false};
  bool paused = false;
  std::shared_ptr<const Show> show{};  ///< In place of a segment.
  std::shared_ptr<const Origin> origin{};
  std::shared_ptr<const v1::SavedPlayer> saved{};  ///< Where to go on from, if not the top.
  std::vector<EditedSegment> edited{};             ///< By commands before it was saved.
};
/// A named state or, with a `step`, the next or previous item. What is set overrides the rule.
struct State {
  std::string name{};
  int step = 0;
  std::optional<Entrance> enter{};
  std::optional<FadeLength> fade{};
  std::optional<Nanoseconds> notice{};
};
/// A State with its destination and rule worked out.
struct Transition {
  std::string state;
  std::string segment{};
  std::optional<Cursor> cursor{};
  Rule rule{};
  bool stays = false;  ///< The player is in that state already.
};
struct Restart {};
struct PlayStinger {
  std::string name;
  bool synced = false;  ///< It is the sync point that lands, not the start.
};
struct Layer {
  std::string name;
  double level = 1;
  Nanoseconds over{};
};
struct SetParameter {
  std::string name;
  double value = 0;
  std::optional<Nanoseconds> over{};
};
/// Adds a cue or, without a place, removes those of that name.
struct EditCues {
  std::string name;
  std::string segment{};
  std::optional<Place> add_at{};
  SongTime duration{};
  Payload payload{};
};
struct Regrid {
  enum class Change { nudge, half, twice, downbeat };
  Change change;
  double seconds = 0;  ///< Of a nudge.
};
/// What was found in a song that waited for its beats.
struct GiveBeats {
  std::string segment;
  std::optional<TempoMap> tempo;
  MeterMap meters;
};
struct Reload {
  std::shared_ptr<const Show> show;
};

}  // namespace action

using Action = std::variant<action::Play, action::Pause, action::Resume, action::Stop, action::Seek,
                            action::Loop, action::Speed, action::Gain, action::Load, action::State,
                            action::Transition, action::Restart, action::PlayStinger, action::Layer,
                            action::SetParameter, action::EditCues, action::Regrid,
                            action::GiveBeats, action::Reload>;

struct Step {
  Action action;
  std::string player = "main";
};

template <class... Actions>
bool holds(const Step& step) {
  return (std::holds_alternative<Actions>(step.action) || ...);
}

using OrderId = std::uint64_t;

/// Ids outlast a restart, so that `cancel` never withdraws the wrong command.
struct OldIds {
  OrderId first_free = 0;
  OrderId own = 0;  ///< Of a command that is said again.
};

/// Steps that land on one frame, or not at all.
struct Order {
  std::vector<Step> steps;
  /// The grid or cues to wait for. Its player is always named.
  std::optional<Selector> boundary{};
  Nanoseconds delay{};
  Frame not_before{};
  /// A pending order to withdraw.
  std::optional<OrderId> cancels{};
  bool timed_by_user = false;  ///< The show's own boundaries do not apply.
  /// In the time of timekeeper(). It leaves room for a lead-in.
  PlayerTime not_before_time{};
  std::shared_ptr<const v1::Command> said{};  ///< So that it can be said again after a restart.
  OldIds old_ids{};

  [[nodiscard]] const std::string& timekeeper() const {
    return boundary ? boundary->player : steps.at(0).player;
  }
  [[nodiscard]] bool waits_for_music() const { return boundary || not_before_time > PlayerTime{}; }
};

template <class... Actions>
bool has_step(const Order& order, const std::string& player) {
  return std::ranges::any_of(order.steps, [&](const Step& step) {
    return step.player == player && holds<Actions...>(step);
  });
}

struct Receipt {
  OrderId id = 0;
  std::optional<Frame> frame;  ///< Empty while a pause holds its boundary.
};

}  // namespace beatd
