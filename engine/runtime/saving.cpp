#include "runtime/saving.hpp"

#include <fmt/core.h>

#include "beatd/wire/commands.hpp"
#include "beatd/wire/plans.hpp"
#include "runtime/orders.hpp"

namespace beatd {
namespace {

using words::checked_song_time;

Hash hash_of_cues(const Score& score) {
  return hash_of(wire::encode_score({std::nullopt, {}, score.cues}));
}
Hash hash_of_grid(const Score& score) {
  return hash_of(wire::encode_score({score.tempo, score.meters, {}}));
}

void save_edits(const Library& library, v1::SavedPlayer& saved) {
  for (const auto& [id, revision] : library.revisions()) {
    if (!revision.before_cues && !revision.before_grid) {
      continue;
    }
    v1::SavedPlayer::Edits& edits = (*saved.mutable_edits())[id];
    edits.set_score(wire::encode_score(*revision.segment->score));
    if (revision.before_cues) {
      edits.set_cues_were(hash_of_cues(*revision.before_cues));
    }
    if (revision.before_grid) {
      edits.set_grid_was(hash_of_grid(*revision.before_grid));
    }
  }
}

void restore_edits(const std::string& id, const v1::SavedPlayer::Edits& saved, Library& library,
                   std::vector<std::string>& warnings) {
  const auto still = [&](bool same, std::string_view what) {
    if (!same) {
      warnings.push_back(
          fmt::format("the files of '{}' give {}, in place of what commands had made",
                      words::printable(id), what));
    }
    return same;
  };
  const Score edited = wire::decode_score(saved.score());
  const auto fresh = library.segment(id);
  if (saved.has_cues_were() &&
      still(saved.cues_were() == hash_of_cues(*fresh->score), "new cues")) {
    library.revise(with_cues(*fresh, edited.cues), &Library::Revision::before_cues);
  }
  // Files of version 1 may hold the repair of a grid that began with the first sample at its tag.
  const bool was_tagged =
      fresh->tagged_bpm &&
      saved.grid_was() == hash_of_grid({TempoMap{*fresh->tagged_bpm}, fresh->score->meters, {}});
  if (saved.has_grid_was() &&
      still(fresh->awaits_beats || was_tagged || saved.grid_was() == hash_of_grid(*fresh->score),
            "a new grid")) {
    Segment repaired =
        with_score(*fresh, {edited.tempo, edited.meters, library.segment(id)->score->cues});
    repaired.awaits_beats.reset();
    library.revise(std::move(repaired), &Library::Revision::before_grid);
  }
}

void save_mark(const PlaylistCursor::Mark& mark, v1::SavedPlayer::Cursor& saved) {
  saved.set_playlist(mark.playlist);
  saved.set_item(mark.item);
  saved.set_length(static_cast<std::uint32_t>(mark.length));
  saved.set_seed(mark.progress.seed);
  saved.set_position(mark.progress.position);
  if (mark.progress.opener) {
    saved.set_opener(static_cast<std::uint32_t>(*mark.progress.opener));
  }
  saved.mutable_picks()->Add(mark.progress.picks.begin(), mark.progress.picks.end());
}

PlaylistCursor::Mark mark_of(const v1::SavedPlayer::Cursor& saved) {
  return {saved.playlist(),
          saved.item(),
          saved.length(),
          {saved.seed(),
           saved.position(),
           {saved.picks().begin(), saved.picks().end()},
           saved.has_opener() ? std::optional(saved.opener()) : std::nullopt}};
}

void save_sequence(const Sequence& sequence, v1::SavedPlayer& saved) {
  saved.set_state(sequence.state);
  saved.set_segment(sequence.segment);
  saved.set_transitions(sequence.transitions);
  if (const auto& loop = sequence.loop) {
    saved.mutable_loop()->set_start_seconds(to_seconds(loop->start));
    if (loop->end < kForever) {
      saved.mutable_loop()->set_end_seconds(to_seconds(loop->end));
    }
    if (sequence.repeats_left) {
      saved.mutable_loop()->set_repeats_left(*sequence.repeats_left);
    }
  }
  for (const auto& mark :
       sequence.cursor ? sequence.cursor->marks() : std::vector<PlaylistCursor::Mark>{}) {
    save_mark(mark, saved.has_cursor() ? *saved.add_inner_cursors() : *saved.mutable_cursor());
  }
  if (const auto& beyond = sequence.beyond_bridge) {
    saved.mutable_bridge()->set_leads_to(beyond->segment);
    saved.mutable_bridge()->set_enter(beyond->enter.text());
    saved.mutable_bridge()->set_beats(beyond->beats);
  }
  for (const auto& [segment, place] : sequence.last_left) {
    (*saved.mutable_last_left_seconds())[std::string(segment)] = to_seconds(place);
  }
}

Sequence sequence_of(const v1::SavedPlayer& saved, const Library& library) {
  const Show& show = library.show();
  // Files of the first release give no state for a lone song.
  Sequence sequence{.state = saved.state().empty() ? show.start : saved.state(),
                    .transitions = saved.transitions()};
  named(show.states, "state", sequence.state);
  for (const auto& [id, seconds] : saved.last_left_seconds()) {
    if (show.segments.contains(id)) {
      sequence.last_left.push_back({show.segments.at(id)->name, checked_song_time(seconds)});
    }
  }
  if (saved.has_cursor()) {
    std::vector marks{mark_of(saved.cursor())};
    std::ranges::transform(saved.inner_cursors(), std::back_inserter(marks), mark_of);
    sequence.cursor.emplace(show, marks);
  }
  if (const auto& bridge = saved.bridge(); saved.has_bridge()) {
    sequence.beyond_bridge = {library.segment(bridge.leads_to())->name.text(),
                              Entrance::parse(bridge.enter()),
                              to_seconds(checked_song_time(bridge.beats()))};
  }
  sequence.select(library, saved.segment());

  const v1::SavedPlayer::Loop& loop = saved.loop();
  const auto end = loop.has_end_seconds()
                       ? std::optional<Place>(checked_song_time(loop.end_seconds()))
                       : std::nullopt;
  const auto region =
      saved.has_loop() ? std::optional(loop_between(*library.segment(saved.segment()),
                                                    checked_song_time(loop.start_seconds()), end))
                       : std::nullopt;
  sequence.loop_by_command =
      !loop.has_repeats_left() && (region != sequence.loop || sequence.repeats_left);
  sequence.loop = region;
  sequence.repeats_left =
      loop.has_repeats_left() ? std::optional(std::max(0, loop.repeats_left())) : std::nullopt;
  return sequence;
}

Controls controls_of(const v1::SavedPlayer& saved, const Show& show) {
  Controls controls;
  for (const auto& [name, value] : saved.parameters()) {
    if (show.parameters.contains(name) && std::isfinite(value)) {
      controls.parameters[name] = value;
    }
  }
  for (const auto& [name, level] : saved.layers()) {
    if (show.layers.contains(name)) {
      check_gain(controls.layers[name] = level);
    }
  }
  controls.update_parameter_speed(show);
  controls.parameter_speed =
      saved.has_parameter_speed() ? saved.parameter_speed() : controls.parameter_speed;
  controls.speed = saved.speed() / controls.parameter_speed;
  if (!std::isnormal(controls.speed) || controls.speed < 0 || controls.parameter_speed < 0) {
    throw Error("the speed that was saved is not one");
  }
  return controls;
}

v1::SavedPlayer with_present_names(v1::SavedPlayer saved, const Show& show) {
  const auto present = [&](const std::string& name) {
    const auto former = show.former_names.find(name);
    return former == show.former_names.end() || show.segments.contains(name) ? name
                                                                             : former->second;
  };
  const auto rename_keys = [&](auto& by_segment) {
    for (const auto& [name, value] : std::exchange(by_segment, {})) {
      by_segment[present(name)] = value;
    }
  };
  saved.set_state(present(saved.state()));
  saved.set_segment(present(saved.segment()));
  if (saved.has_cursor()) {
    saved.mutable_cursor()->set_item(present(saved.cursor().item()));
  }
  rename_keys(*saved.mutable_edits());
  rename_keys(*saved.mutable_last_left_seconds());
  return saved;
}

void save_player(PlayerModel player, Frame frame, v1::SavedPlayer& saved) {
  const Origin& origin = *player.show().origin;
  const Controls& controls = player.controls;
  saved.set_name(player.name());
  *saved.mutable_load() = origin.load;
  saved.set_confined(origin.access.folders.has_value());
  if (origin.access.user) {
    saved.set_user(*origin.access.user);
  }
  saved.set_speed(controls.speed * controls.parameter_speed);
  saved.set_parameter_speed(controls.parameter_speed);
  saved.set_gain(player.arrangement.player.gain.target());
  saved.mutable_parameters()->insert(controls.parameters.begin(), controls.parameters.end());
  saved.mutable_layers()->insert(controls.layers.begin(), controls.layers.end());
  save_edits(player.library, saved);
  if (player.sequence.segment.empty()) {
    return;
  }

  player.extend_through(frame);
  if (player.arrangement.stopped(frame)) {
    saved.set_played_out(!player.arrangement.last().was_cut());
    perform(action::Play{}, player, {frame});  // It is saved where `play` would take it.
  } else {
    saved.set_play_state(player.arrangement.paused(frame) ? v1::Position::PAUSED
                                                          : v1::Position::PLAYING);
  }
  saved.set_seconds(to_seconds(player.place_at({frame})));
  saved.set_loop_index(player.arrangement.last().loop_index);
  save_sequence(player.sequence, saved);
}

}  // namespace

void save(const Conductor& conductor, v1::SavedShow& show) {
  const Frame now = conductor.now();
  show.set_next_command_id(conductor.next_id());
  for (const PlayerModel& player : conductor.players().all()) {
    if (!player.library.empty() && player.show().origin) {
      save_player(player, now, *show.add_players());
    }
  }
  const double hertz = conductor.players().all().front().transport().rate().hertz;
  for (const auto& [id, order, deadline] : conductor.waiting()) {
    if (order->original) {
      v1::SavedShow::Waiting& waiting = *show.add_waiting();
      waiting.set_id(id);
      if (const auto user = order->original->context.access.user) {
        waiting.set_user(*user);
      }
      v1::Command& command = *waiting.mutable_command() = order->original->command;
      wire::resolve_paths(command);
      command.mutable_when()->clear_heard_at_ns();
      command.mutable_when()->set_delay_ns(
          nanoseconds(static_cast<double>(std::max(order->not_before, now) - now) / hertz).count());
    }
  }
}

Bookmark bookmark_of(const v1::SavedPlayer& stored, std::shared_ptr<const Show> show,
                     std::vector<std::string>& warnings) {
  const v1::SavedPlayer saved = with_present_names(stored, *show);
  check_gain(saved.gain());
  Bookmark bookmark{.library = Library{std::move(show)},
                    .gain = saved.gain(),
                    .place = checked_song_time(saved.seconds()),
                    .loop_index = std::clamp<std::int64_t>(saved.loop_index(), 0, INT32_MAX),
                    .stopped = saved.play_state() == v1::Position::STOPPED};
  Library& library = bookmark.library;
  bookmark.controls = controls_of(saved, library.show());
  for (const auto& [id, edits] : saved.edits()) {
    if (library.show().segments.contains(id)) {
      restore_edits(id, edits, library, warnings);
    }
  }
  if (saved.segment().empty()) {
    return bookmark;
  }

  bookmark.sequence = sequence_of(saved, library);
  const Segment& segment = *library.segment(saved.segment());
  if (bookmark.place < -kSeamGrace || bookmark.place >= segment.length) {
    throw Error(fmt::format("'{}' no longer reaches {}", words::printable(segment.name),
                            words::format_clock(saved.seconds())));
  }
  bookmark.place = segment.snap(bookmark.place);
  return bookmark;
}

}  // namespace beatd
