#include <fmt/core.h>

#include "beatd/position.hpp"
#include "conductor/cue_edits.hpp"
#include "conductor/deck.hpp"

namespace beatd {

const Show& Deck::show() const {
  if (!now_.show) {
    throw Error(fmt::format("player '{}' has no show or playlist loaded", player().name));
  }
  return *now_.show;
}

action::Transition Deck::route(const action::State& state, Frame frame) const {
  action::Transition way{.state = state.name};
  if (state.step == 0) {
    way.segment = named(show().states, "state", state.name);
    if (const auto playlist = show().playlists.find(way.segment);
        playlist != show().playlists.end()) {
      way.cursor.emplace(playlist->second, show().seed + transitions_ * 0x1'0000'0001);
    }
  } else if (!cursor_) {
    throw Error(fmt::format("player '{}' is not playing a playlist", player().name));
  } else if (state.step > 0 && stage_.waiting(frame)) {
    way = {.state = now_.state, .cursor = cursor_};
  } else if (state.step > 0 && !cursor_->has_next()) {
    throw Error("this is the last item of the playlist");
  } else {
    way.state = now_.state;
    way.cursor = cursor_;
    state.step > 0 ? way.cursor->advance() : way.cursor->go_back();
  }
  if (way.cursor) {
    way.segment = way.cursor->item().segment;
  }
  const auto playlist_of = [](const std::optional<Cursor>& cursor) {
    return cursor ? std::string_view(cursor->playlist().name) : std::string_view{};
  };
  way.rule = show().rule_for(
      {now_.segment ? std::string_view(now_.segment->name) : "", playlist_of(cursor_), now_.state},
      {way.segment, playlist_of(way.cursor), way.state});
  way.rule.enter = state.enter.value_or(way.rule.enter);
  way.rule.fade_in = state.fade.value_or(way.rule.fade_in);
  way.rule.fade_out = state.fade.value_or(way.rule.fade_out);
  way.rule.notice = state.notice.value_or(way.rule.notice);
  if (way.rule.enter.kind == Entrance::Kind::cue) {
    static_cast<void>(show().segments.at(way.segment)->score->time_of(CueName{way.rule.enter.cue}));
  }
  if (beyond_bridge_ && way.rule.bridge == now_.segment->name.text()) {
    // It is on that bridge already.
    way.rule.bridge.clear();
    way.rule.leave = Selector{.kind = EventKind::segment};
  }
  const auto current = show().states.find(now_.state);
  way.stays = state.step == 0 && current != show().states.end() &&
              current->second == show().states.at(state.name);
  return way;
}

void Deck::run(const action::State& state, Moment moment) {
  run(route(state, moment.frame), moment);
}

void Deck::run(const action::Transition& transition, Moment moment) {
  const bool over =
      stopped(moment.frame) && (player().voices.empty() || stage_.last().was_cut() || rung_out_);
  const bool from_silence = over || stage_.waiting(moment.frame);
  if (transition.stays && !over) {
    enter_state(transition.state, moment, transition.state != now_.state);
    return;
  }
  if (from_silence) {
    stage_.cut(moment.frame);
  }
  const Rule& rule = transition.rule;
  const PlayerTime now = stage_.time_at(moment.frame);
  double beats = 0;
  if (!from_silence) {
    const Segment& old = *stage_.last().segment;
    const SongTime here = stage_.last().song_time(std::max(now, stage_.last().start));
    // Landing is rounded down to a frame, so this is just short of its boundary.
    beats = whole_beats_at(*old.score, here) - whole_beats_at(*old.score, old.entry);
    std::erase_if(last_left_, [&](const Left& left) { return left.segment == old.name.text(); });
    last_left_.push_back({old.name, here});
    stage_.last().closing = Voice::Closing::next;
    stage_.cut(moment.frame, Voice::Closing::transition, rule.fade_out.from(*old.score, here));
  }
  ++transitions_;
  cursor_ = transition.cursor;
  beyond_bridge_.reset();
  if (!rule.bridge.empty() && !from_silence) {
    beyond_bridge_ = {transition.segment, rule.enter, beats};
  }
  select(beyond_bridge_ ? rule.bridge : transition.segment);

  const SongTime from = beyond_bridge_ ? loaded().entry : place_to_enter(rule.enter, beats);
  const bool with_pre_entry = from == loaded().entry;
  begin_voice(from_silence && with_pre_entry ? SongTime::zero() : from,
              from_silence ? Voice::Opening::entry : Voice::Opening::transition, moment);
  Voice& voice = stage_.last();
  const SongTime lead_in = with_pre_entry ? voice.from : SongTime::zero();
  if (const SongTime fade = rule.fade_in.from(*loaded().score, from);
      fade > SongTime::zero() && !from_silence) {
    voice.sound.fade_in = {now - lead_in, fade + lead_in, true};
  }
  if (lead_in > SongTime::zero()) {
    stage_.add_pre_entry();
  }
  enter_state(transition.state, moment, true);
}

void Deck::enter_state(const std::string& state, Moment moment, bool is_news) {
  now_.state = state;
  if (is_news) {
    announce("state", moment);
    stage_.player.notices.back().state = state;
  }
}

void Deck::forget_show_so_far() {
  now_.state.clear();
  now_.parameters.clear();
  transitions_ = 0;
  last_left_.clear();
  layer_gains_.clear();
  cooled_at_.clear();
}

void Deck::start_show(Moment moment) {
  stage_.cut(moment.frame);
  stage_.cut_overlays(moment.frame);
  forget_show_so_far();
  update_layers(moment.frame, 0);
  if (std::ranges::any_of(show().parameters,
                          [](auto& each) { return each.second.speed.has_value(); })) {
    stage_.player.transport.set_speed(moment.frame, speed_from_parameters());
  }
  rung_out_ = true;
  run(action::State{.name = show().start, .enter = Entrance{}}, moment);
}

void Deck::run(action::Restart /*restart*/, Moment moment) {
  stage_.player.transport.set_speed(moment.frame, 1);
  if (now_.show) {
    start_show(moment);
  } else {
    stage_.cut(moment.frame);
    begin_voice(SongTime::zero(), Voice::Opening::entry, moment);
    announce("play", moment);
  }
  stage_.player.transport.set_paused(moment.frame, false);
}

void Deck::run(const action::PlayStinger& stinger, Moment moment) {
  const Stinger& sound = named(show().stingers, "stinger", stinger.name);
  const PlayerTime now = stage_.time_at(moment.frame);
  if (const auto cooled = cooled_at_.find(stinger.name);
      cooled != cooled_at_.end() && now < cooled->second) {
    throw Error(fmt::format("stinger '{}' is cooling down", words::printable(stinger.name)));
  }
  const PlayerTime start = stinger.synced ? now - sound.sync : now;
  if (std::ranges::count_if(player().overlays, [&](auto& each) { return each.end > start; }) >=
      kMaxOverlays) {
    throw Error("a player can sound at most 128 stingers and fades at once");
  }
  cooled_at_[stinger.name] = now + sound.cooldown;
  const SongTime length = sound.segment->length;
  stage_.add_overlay({.segment = sound.segment,
                      .occurrence = {.command = moment.id},
                      .start = start,
                      .end = length == kForever ? kNever : start + length,
                      .role = Voice::Role::stinger,
                      .placed_at = moment.frame});
}

void Deck::run(const action::Layer& layer, Moment moment) {
  named(show().layers, "layer", layer.name);
  check_gain(layer.level);
  layer_gains_[layer.name] = layer.level;
  update_layers(moment.frame, glide_frames(layer.over, moment.frame));
}

void Deck::run(const action::SetParameter& parameter, Moment moment) {
  const Parameter& spec = named(show().parameters, "parameter", parameter.name);
  if (!std::isfinite(parameter.value)) {
    throw Error("a parameter's value must be a finite number");
  }
  now_.parameters[parameter.name] = parameter.value;
  const Nanoseconds over = parameter.over.value_or(spec.glide);
  update_layers(moment.frame, glide_frames(over, moment.frame));
  if (spec.speed && speed_from_parameters() != player().transport.motions().back().speed) {
    run(action::Speed{speed_from_parameters(), over}, moment);
  }
}

double Deck::value_of(const std::string& parameter) const {
  const auto set = now_.parameters.find(parameter);
  return set != now_.parameters.end() ? set->second : show().parameters.at(parameter).value;
}

double Deck::speed_from_parameters() const {
  double speed = 1;
  for (const auto& [name, parameter] : show().parameters) {
    speed *= parameter.speed ? parameter.speed->at(value_of(name)) : 1;
  }
  return std::clamp(speed, kMinSpeed, kMaxSpeed);
}

void Deck::update_layers(Frame frame, FrameCount length) {
  for (const auto& [layer, first_gain] : show().layers) {
    const auto set = layer_gains_.find(layer);
    double gain = set != layer_gains_.end() ? set->second : first_gain;
    for (const auto& [name, parameter] : show().parameters) {
      if (const auto curve = parameter.layers.find(layer); curve != parameter.layers.end()) {
        gain *= curve->second.at(value_of(name));
      }
    }
    auto& envelopes = stage_.player.layers;
    const auto level = static_cast<float>(gain);
    if (level != (envelopes.contains(layer) ? envelopes.at(layer).target() : 1)) {
      envelopes[layer].glide(frame, level, length);
    }
  }
}

void Deck::run(const action::EditCues& edit, Moment moment) {
  static_cast<void>(loaded());
  const bool playing_one = edit.segment.empty() || edit.segment == loaded().name.text();
  const auto old = playing_one ? now_.segment : named(show().segments, "segment", edit.segment);
  extend_to(stage_.time_at(moment.frame) + SongTime{1});
  const auto sounding = stopped(moment.frame) ? nullptr : stage_.last().segment;
  replace(*old, with_edited_cues(*old, edit), moment.frame);
  auto& before = edited_[old->name.text()].before_cues;
  before = before ? before : old->score;
  if (playing_one && sounding) {
    take_new_cues(*sounding, moment.frame);
  }
}

void Deck::take_new_cues(const Segment& sounding, Frame frame) {
  const SongTime here = stage_.last().song_time(stage_.time_at(frame));
  stage_.last().segment =
      with_cues(sounding, cues_from_here(sounding.score->cues, loaded().score->cues, here));
}

void Deck::run(const action::Reload& reload, Moment moment) {
  extend_to(stage_.time_at(moment.frame) + SongTime{1});
  const auto edited = with_cue_ids_kept(*reload.show, show());
  const auto require = [&](const std::string& segment) {
    if (!edited->segments.contains(segment)) {
      throw Error(
          fmt::format("the edited show lacks the segment '{}', which player '{}' has loaded; "
                      "move that player to another state first",
                      words::printable(segment), player().name));
    }
  };
  now_.show = edited;
  edited_.clear();
  update_layers(moment.frame, stage_.declick());
  if (!now_.segment) {
    return;
  }
  require(loaded().name.text());
  if (beyond_bridge_) {
    require(beyond_bridge_->segment);
  }
  if (cursor_) {
    cursor_->rebind(named(edited->playlists, "playlist", cursor_->playlist().name));
  }
  const auto repeats = repeats_left_;
  select(loaded().name.text());
  repeats_left_ = repeats;
  if (!stopped(moment.frame)) {
    // The pass that is playing keeps its audio and tempo, and takes only the cues.
    take_new_cues(*stage_.last().segment, moment.frame);
    settle(stage_.time_at(moment.frame));
  }
}

}  // namespace beatd
