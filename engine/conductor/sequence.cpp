#include "conductor/sequence.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "beatd/position.hpp"

namespace beatd {

void Sequence::select(const Library& library, const std::string& id) {
  const Segment& selected = *library.segment(id);
  segment = id;
  loop = selected.loop;
  loop_by_command = false;
  repeats_left.reset();
  if (beyond_bridge || cursor) {
    loop = loop.value_or(Region{selected.entry, kForever});
    if (const auto times = beyond_bridge ? 1 : cursor->item().times) {
      repeats_left = *times - 1;
    }
  }
}

void Sequence::rebind(const Library& library) {
  for (const std::string& id : {segment, beyond_bridge ? beyond_bridge->segment : segment}) {
    if (!library.show().segments.contains(id)) {
      throw Error(
          fmt::format("the edited show lacks the segment '{}', which a player has loaded; "
                      "move that player to another state first",
                      words::printable(id)));
    }
  }
  if (cursor) {
    cursor = PlaylistCursor(library.show(), cursor->marks());
  }
  if (!loop_by_command) {
    const auto repeats = repeats_left;
    select(library, segment);
    repeats_left = repeats && repeats_left ? repeats : repeats_left;
  }
}

Route Sequence::route_to_state(const Show& show, const std::string& name) const {
  Route route{.state = name, .segment = named(show.states, "state", name)};
  if (const auto playlist = show.playlists.find(route.segment); playlist != show.playlists.end()) {
    route.cursor.emplace(playlist->second, show.seed + transitions * 0x1'0000'0001);
    route.segment = route.cursor->item().name;
  }
  return route;
}

const Rule& Sequence::rule_to(const Show& show, const Route& route, bool between_items) const {
  const auto playlist_of = [](const std::optional<PlaylistCursor>& each) {
    return each ? std::string_view(each->outermost().name) : std::string_view{};
  };
  return show.rule_for({segment, playlist_of(cursor), state},
                       {route.segment, playlist_of(route.cursor), route.state}, between_items);
}

Route Sequence::route(const Library& library, const StateRequest& request, bool in_gap) const {
  const Show& show = library.show();
  Route way{.state = state, .cursor = cursor};
  if (request.step == 0) {
    // A song that would otherwise end in silence is picked from the playlist, which then goes on.
    const std::string& target = named(show.states, "state", request.name);
    const bool is_song = show.segments.contains(target) && !library.segment(target)->loop &&
                         library.segment(target)->end() < kForever &&
                         !show.follows.contains(target);
    if (is_song && cursor && cursor->item().name == target) {
      way.stays = !in_gap;
    } else if (!is_song || !cursor || !way.cursor->go_to(target)) {
      const auto current = show.states.find(state);
      way = route_to_state(show, request.name);
      way.stays = current != show.states.end() && current->second == target;
    }
  } else if (!cursor) {
    throw Error("this player is not playing a playlist");
  } else if (request.step < 0) {
    way.cursor->go_back();
  } else if (!in_gap) {
    if (!cursor->has_next()) {
      throw Error("this is the last item of the playlist");
    }
    way.cursor->advance();
  }
  if (way.cursor) {
    way.segment = way.cursor->item().name;
  }

  way.rule = rule_to(show, way, false);
  way.rule.enter = request.enter.value_or(way.rule.enter);
  way.rule.fade_in = request.fade.value_or(way.rule.fade_in);
  way.rule.fade_out = request.fade.value_or(way.rule.fade_out);
  way.rule.notice = request.notice.value_or(way.rule.notice);
  if (beyond_bridge && way.rule.bridge == segment) {
    // It is on that bridge already.
    way.rule.bridge.clear();
    way.rule.leave = Selector{.kind = EventKind::segment};
  }
  return way;
}

bool Sequence::has_next(const Show& show) const {
  return beyond_bridge || (cursor && cursor->has_next()) || show.follows.contains(segment);
}

Route Sequence::route_onward(const Library& library) const {
  const Show& show = library.show();
  const bool between_items = cursor && cursor->has_next();
  Route way = between_items ? Route{.state = state, .cursor = cursor}
                            : route_to_state(show, show.follows.at(segment));
  if (between_items) {
    way.wait = way.cursor->advance().wait;
    way.segment = way.cursor->item().name;
  }
  way.rule = rule_to(show, way, between_items);
  // A bridge segment that is also an item would otherwise play twice running.
  if (way.rule.bridge == segment || way.rule.bridge == way.segment) {
    way.rule.bridge.clear();
  }
  return way;
}

void Sequence::leave(const Library& library, std::optional<SongTime> place) {
  std::erase_if(last_left, [&](const Left& left) { return left.segment == segment; });
  if (place) {
    last_left.push_back({library.segment(segment)->name, *place});
  }
}

Entering Sequence::follow(const Library& library, const Route& route, double beats, bool bridged) {
  state = route.state;
  cursor = route.cursor;
  beyond_bridge.reset();
  if (bridged && !route.rule.bridge.empty()) {
    beyond_bridge = {route.segment, route.rule.enter, beats};
  }
  select(library, beyond_bridge ? route.rule.bridge : route.segment);
  return enter(*library.segment(segment), beyond_bridge ? Entrance{} : route.rule.enter, beats);
}

Entering Sequence::leave_bridge(const Library& library) {
  const BeyondBridge beyond = std::exchange(beyond_bridge, std::nullopt).value();
  select(library, beyond.segment);
  return enter(*library.segment(segment), beyond.enter, beyond.beats);
}

Entering Sequence::enter(const Segment& entered, const Entrance& entrance, double beats) const {
  const Score& score = *entered.score;
  SongTime place = entered.entry;
  if (entrance.kind == Entrance::Kind::cue) {
    const Cue* cue = score.cues.find(entrance.cue);
    if (cue == nullptr) {
      return {place, fmt::format("'{}' has no cue named '{}', so it is entered at its entry",
                                 words::printable(segment), words::printable(entrance.cue))};
    }
    place = cue->time;
  } else if (const auto left = std::ranges::find(last_left, segment, &Left::segment);
             entrance.kind == Entrance::Kind::last_left && left != last_left.end()) {
    place = left->place;
  } else if (entrance.kind == Entrance::Kind::same_beat && score.tempo) {
    const Region wrap = loop.value_or(Region{entered.entry, kForever});
    const double first = whole_beats_at(score, wrap.start);
    const double last = whole_beats_at(score, std::min(wrap.end, entered.end()));
    beats += whole_beats_at(score, entered.entry);
    // A stop in the tempo map can leave a loop with no beats at all.
    beats = beats < last || last <= first ? beats : first + std::fmod(beats - first, last - first);
    place = score.tempo->time_of(score.meters.quarter_of_beats(beats));
  }
  // Each segment lasts a while, so that a chain of them cannot fill a plan.
  const bool inside = place >= SongTime::zero() && place <= entered.end() - kShortestLoop;
  return {inside && std::chrono::abs(place - entered.entry) > kSeamGrace ? entered.snap(place)
                                                                         : entered.entry};
}

}  // namespace beatd
