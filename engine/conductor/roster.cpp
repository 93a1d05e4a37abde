#include "conductor/roster.hpp"

#include <algorithm>
#include <utility>

#include "beatd/words/topics.hpp"

namespace beatd {
namespace {

constexpr std::ptrdiff_t kMaxPlayers = 64;
/// With those that have been removed and are not yet forgotten.
constexpr std::ptrdiff_t kMaxKept = 256;

bool is_removed(const PlayerModel& player) { return player.arrangement.player.removed; }

bool is_idle(const PlayerModel& player, Frame frame) {
  const Arrangement& arrangement = player.arrangement;
  return arrangement.stopped(frame) && arrangement.overlays_after(arrangement.time_at(frame)) == 0;
}

void check_name(const std::string& name) {
  const auto bad = [](unsigned char c) { return c == '/' || c <= ' '; };
  if (name.empty() || name.size() > 64 || std::ranges::any_of(name, bad)) {
    throw Error("a player's name must be 1 to 64 bytes long, with no slash or space");
  }
}

}  // namespace

Roster::Roster(SampleRate rate, FrameCount declick) : rate_(rate), declick_(declick) {
  players_.emplace_back(std::string(words::kDefaultPlayer), rate, declick);
}

const PlayerModel* Roster::find(const std::string& name) const {
  const auto found = std::ranges::find(players_, name, &PlayerModel::name);
  return found == players_.end() || is_removed(*found) ? nullptr : &*found;
}

const PlayerModel& Roster::at(const std::string& name) const {
  if (const PlayerModel* player = find(name)) {
    return *player;
  }
  std::vector<std::string> names;
  for (const PlayerModel& player : players_) {
    if (!is_removed(player)) {
      names.push_back(player.name());
    }
  }
  throw Error(words::unknown_name("player", name, names));
}

PlayerModel& Roster::at(const std::string& name) {
  return players_[static_cast<std::size_t>(&std::as_const(*this).at(name) - players_.data())];
}

PlayerModel* Roster::find_even_removed(const std::string& name) {
  const auto found = std::ranges::find(players_, name, &PlayerModel::name);
  return found == players_.end() ? nullptr : &*found;
}

void Roster::make(const std::string& name, Policy::Makes how, const Moment& moment,
                  const IsAwaited& awaited) {
  if (how == Policy::Makes::no_player) {
    return;
  }
  if (find(name) == nullptr) {
    check_name(name);
    make_room(moment, awaited);
    PlayerModel* old = find_even_removed(name);
    PlayerModel& player = old != nullptr ? *old : players_.emplace_back(name, rate_, declick_);
    player.extend_to(player.arrangement.time_at(moment.frame));
    player.arrangement.player.removed = false;
    player.busy_at = moment.frame;
    if (old != nullptr) {
      player.controls = {};
      player.transport().set_speed(moment.frame, 1);
      player.arrangement.player.gain.glide(moment.frame, 1, 0);
    }
  }
  const PlayerModel& main = players_.front();
  if (PlayerModel& player = at(name); how == Policy::Makes::player_on_main_show &&
                                      player.library.empty() && !main.library.empty()) {
    player.library = main.library;
    player.loaded_by = main.loaded_by;
    player.controls.apply_layers(player.show(), player.arrangement.player, moment.frame, 0);
  }
}

void Roster::make_room(const Moment& moment, const IsAwaited& awaited) {
  const auto longest_idle = [&](bool removed) {
    auto found = players_.end();
    for (auto player = players_.begin() + 1; player != players_.end(); ++player) {
      player->extend_to(player->arrangement.time_at(moment.frame));
      if (is_removed(*player) == removed && is_idle(*player, moment.frame) &&
          !awaited(player->name()) &&
          (found == players_.end() || player->busy_at < found->busy_at)) {
        found = player;
      }
    }
    return found;
  };
  if (std::ssize(players_) >= kMaxKept) {
    // Its last events must have had time to leave.
    const auto oldest = longest_idle(true);
    if (oldest == players_.end() || moment.frame - oldest->busy_at < rate_.hertz) {
      throw Error("too many players have come and gone in the last second");
    }
    players_.erase(oldest);
  }
  if (std::ssize(players_) - std::ranges::count_if(players_, is_removed) >= kMaxPlayers) {
    const auto idle = longest_idle(false);
    if (idle == players_.end()) {
      throw Error("there can be at most 64 players, and none is idle; stop or remove one");
    }
    perform(action::RemovePlayer{}, *idle, moment);
  }
}

void Roster::forget_past(Frame now, const IsAwaited& awaited) {
  const Frame oldest = now - rate_.frames(kPlanReach);
  for (PlayerModel& player : players_) {
    player.busy_at = is_idle(player, now) ? player.busy_at : now;
    player.arrangement.forget_before(oldest);
    // The plans that have been made keep these from here on.
    std::erase_if(player.arrangement.player.transport_events,
                  [&](const TransportEvent& event) { return event.frame < now; });
  }
  std::erase_if(players_, [&](const PlayerModel& player) {
    return is_removed(player) && player.busy_at < oldest && !awaited(player.name());
  });
}

}  // namespace beatd
