// What a deck needs in order to go on in another process.
#include <fmt/core.h>

#include "beatd/v1/saved.pb.h"
#include "beatd/wire/convert.hpp"
#include "conductor/deck.hpp"

namespace beatd {
namespace {

void save_cursor(const Cursor& cursor, v1::SavedPlayer::Cursor& saved) {
  saved.set_playlist(cursor.playlist().name);
  saved.set_item(cursor.item().segment);
  saved.set_length(static_cast<std::uint32_t>(cursor.playlist().items.size()));
  saved.set_seed(cursor.place().seed);
  saved.set_position(cursor.place().position);
  if (const auto opener = cursor.place().opener) {
    saved.set_opener(static_cast<std::uint32_t>(*opener));
  }
  saved.mutable_picks()->Add(cursor.place().picks.begin(), cursor.place().picks.end());
}

}  // namespace

void Deck::save(Frame frame, v1::SavedPlayer& saved) const {
  saved.set_name(player().name);
  *saved.mutable_load() = now_.origin->load;
  saved.set_confined(now_.origin->folders.has_value());
  saved.set_speed(player().transport.motions().back().speed);
  saved.set_gain(player().gain.target());
  saved.mutable_parameters()->insert(now_.parameters.begin(), now_.parameters.end());
  saved.mutable_layers()->insert(layer_gains_.begin(), layer_gains_.end());
  if (!now_.segment) {
    return;
  }
  for (const auto& [name, edits] : edited_) {
    const Segment& segment = now_.show ? *now_.show->segments.at(name) : loaded();
    (*saved.mutable_edits())[name] = save_edits(*segment.score, edits);
  }
  Deck ahead = *this;
  ahead.extend_to(stage_.time_at(frame) + SongTime{1});
  if (ahead.stopped(frame)) {
    saved.set_played_out(!ahead.stage_.last().was_cut());
    ahead.run(action::Play{}, {frame});  // It is saved where `play` would take it.
  } else {
    saved.set_play_state(paused(frame) ? v1::Position::PAUSED : v1::Position::PLAYING);
  }
  ahead.save_place(frame, saved);
}

void Deck::save_place(Frame frame, v1::SavedPlayer& saved) const {
  const Voice& voice = stage_.last();
  saved.set_state(now_.state);
  saved.set_segment(loaded().name.text());
  saved.set_seconds(to_seconds(voice.song_time(std::max(stage_.time_at(frame), voice.start))));
  saved.set_loop_index(voice.loop_index);
  saved.set_transitions(transitions_);
  if (loop_) {
    saved.mutable_loop()->set_start_seconds(to_seconds(loop_->start));
    if (loop_->end < kForever) {
      saved.mutable_loop()->set_end_seconds(to_seconds(loop_->end));
    }
    if (repeats_left_) {
      saved.mutable_loop()->set_repeats_left(*repeats_left_);
    }
  }
  if (cursor_) {
    save_cursor(*cursor_, *saved.mutable_cursor());
  }
  if (beyond_bridge_) {
    saved.mutable_bridge()->set_leads_to(beyond_bridge_->segment);
    saved.mutable_bridge()->set_enter(beyond_bridge_->enter.text());
    saved.mutable_bridge()->set_beats(beyond_bridge_->beats);
  }
  for (const auto& [segment, place] : last_left_) {
    (*saved.mutable_last_left_seconds())[std::string(segment)] = to_seconds(place);
  }
}

void Deck::restore(const action::Load& load, Moment moment) {
  const v1::SavedPlayer& saved = *load.saved;
  for (const auto& [segment, edits] : load.edited) {
    const auto old = now_.show ? now_.show->segments.at(segment->name.text()) : now_.segment;
    replace(*old, segment, moment.frame);
    edited_[segment->name.text()] = edits;
  }
  if (now_.show) {
    restore_show(saved, moment);
  }
  run(action::Speed{saved.speed()}, moment);
  run(action::Gain{saved.gain()}, moment);
  if (now_.segment) {
    restore_place(saved, moment);
  }
  if (saved.play_state() == v1::Position::STOPPED) {
    run(action::Stop{}, moment);
  }
}

/// The show may have been edited since, so what it no longer has is left out where it can be.
void Deck::restore_show(const v1::SavedPlayer& saved, Moment moment) {
  transitions_ = saved.transitions();
  update_layers(moment.frame, 0);
  for (const auto& [name, value] : saved.parameters()) {
    if (show().parameters.contains(name)) {
      run(action::SetParameter{name, value, Nanoseconds{}}, moment);
    }
  }
  for (const auto& [name, level] : saved.layers()) {
    if (show().layers.contains(name)) {
      run(action::Layer{name, level}, moment);
    }
  }
  for (const auto& [name, seconds] : saved.last_left_seconds()) {
    if (show().segments.contains(name)) {
      last_left_.push_back({show().segments.at(name)->name, words::checked_song_time(seconds)});
    }
  }
  if (saved.segment().empty()) {
    return;
  }
  if (const auto& cursor = saved.cursor(); saved.has_cursor()) {
    cursor_.emplace(
        named(show().playlists, "playlist", cursor.playlist()),
        Cursor::Place{cursor.seed(),
                      cursor.position(),
                      {cursor.picks().begin(), cursor.picks().end()},
                      cursor.has_opener() ? std::optional(cursor.opener()) : std::nullopt},
        cursor.item(), cursor.length());
  }
  if (const auto& bridge = saved.bridge(); saved.has_bridge()) {
    named(show().segments, "segment", bridge.leads_to());
    beyond_bridge_ = {bridge.leads_to(), Entrance::parse(bridge.enter()),
                      to_seconds(words::checked_song_time(bridge.beats()))};
  }
  named(show().states, "state", saved.state());
  select(saved.segment());
  enter_state(saved.state(), moment, true);
}

void Deck::restore_place(const v1::SavedPlayer& saved, Moment moment) {
  const v1::SavedPlayer::Loop& loop = saved.loop();
  loop_ =
      loop_region({.on = saved.has_loop(),
                   .start = words::checked_song_time(loop.start_seconds()),
                   .end = loop.has_end_seconds()
                              ? std::optional<Place>(words::checked_song_time(loop.end_seconds()))
                              : std::nullopt});
  repeats_left_ =
      loop.has_repeats_left() ? std::optional(std::max(0, loop.repeats_left())) : std::nullopt;
  const SongTime place = words::checked_song_time(saved.seconds());
  if (place < SongTime::zero() || place >= loaded().length) {
    throw Error(fmt::format("'{}' no longer reaches {}", words::printable(loaded().name),
                            words::format_clock(saved.seconds())));
  }
  begin_voice(loaded().snap(place), Voice::Opening::jump, moment);
  stage_.last().loop_index = std::clamp<std::int64_t>(saved.loop_index(), 0, INT32_MAX);
}

}  // namespace beatd
