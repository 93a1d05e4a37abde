#include "runtime/orders.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "beatd/error.hpp"
#include "beatd/wire/commands.hpp"
#include "beatd/wire/convert.hpp"
#include "beatd/words/topics.hpp"
#include "import/show_file.hpp"
#include "import/song_list.hpp"

namespace beatd {
namespace {

constexpr int kLargestBatch = 256;

Nanoseconds checked_duration(std::int64_t ns, std::string_view what) {
  if (ns < 0 || Nanoseconds{ns} > std::chrono::minutes{10}) {
    throw Error(fmt::format("{} must be from 0 to 10 minutes", what));
  }
  return Nanoseconds{ns};
}

action::Loop loop_action(const v1::Loop& loop) {
  return {.on = !loop.off(),
          .start = loop.has_start() ? std::optional(wire::from_proto(loop.start())) : std::nullopt,
          .end = loop.has_end() ? std::optional(wire::from_proto(loop.end())) : std::nullopt};
}

std::shared_ptr<const Show> open_show(const std::string& path, Decoding decoding,
                                      Prepared& prepared) {
  auto show = std::make_shared<const Show>(read_show(path, decoding));
  prepared.warnings.insert(prepared.warnings.end(), show->warnings.begin(), show->warnings.end());
  return show;
}

action::Load open_music(const v1::Load& load, Decoding decoding, Prepared& prepared) {
  if (load.path().empty() && !load.has_bpm() && load.maps().empty()) {
    throw Error("there is nothing to play; name a song, or give --bpm for a silent clock");
  }
  if (is_song_list(load)) {
    return {
        .segment = {},
        .paused = load.paused(),
        .show = std::make_shared<const Show>(read_song_list(load, decoding, prepared.warnings))};
  }
  if (is_show_file(load.path())) {
    if (load.has_bpm() || !load.meter().empty() || load.has_first_downbeat_seconds() ||
        !load.maps().empty() || load.map_options().ByteSizeLong() > 0 || load.has_loop()) {
      throw Error(
          "a show gives each segment its own tempo, maps and loop; leave those options out");
    }
    return {
        .segment = {}, .paused = load.paused(), .show = open_show(load.path(), decoding, prepared)};
  }
  Song song = open_song(load, decoding, Opening::at_once, Listening::now);
  warn_of_silent_parts(song);
  prepared.warnings.insert(prepared.warnings.end(), song.warnings.begin(), song.warnings.end());
  return {.segment = std::make_shared<const Segment>(std::move(song.segment)),
          .loop = load.has_loop() ? loop_action(load.loop()) : action::Loop{.on = false},
          .paused = load.paused()};
}

/// A relative path is in the first of the folders that has it.
void look_in(const Folders& folders, std::string& path) {
  const auto has_it = [&](const std::filesystem::path& folder) {
    std::error_code ignored;
    return std::filesystem::exists(folder / path, ignored);
  };
  if (!folders.empty()) {
    const auto found = std::ranges::find_if(folders, has_it);
    // The answer must not tell which of them a path that climbs out was found from.
    const bool climbs = std::filesystem::path(path).lexically_normal().string().starts_with("..");
    path = (found != folders.end() && !climbs ? *found : folders.front()) / path;
  }
}

action::Load load_action(const v1::Load& load, const CommandContext& terms, Decoding decoding,
                         Prepared& prepared) {
  const Confinement confined(terms.folders);
  action::Load action = open_music(load, decoding, prepared);
  action.origin = std::make_shared<const Origin>(Origin{load, terms.folders});
  action.saved = terms.saved;
  for (const auto& [name, edits] :
       (terms.saved ? *terms.saved : v1::SavedPlayer::default_instance()).edits()) {
    if (!action.show || action.show->segments.contains(name)) {
      const Segment& fresh = action.show ? *action.show->segments.at(name) : *action.segment;
      action.edited.push_back(restore_edits(fresh, edits, prepared.warnings));
    }
  }
  return action;
}

action::State state_action(const v1::StateChange& state) {
  return {
      .name = state.name(),
      .enter = state.enter().empty() ? std::nullopt : std::optional(Entrance::parse(state.enter())),
      .fade = state.fade().empty() ? std::nullopt : std::optional(FadeLength::parse(state.fade())),
      .notice =
          state.notice().empty() ? std::nullopt : std::optional(parse_notice(state.notice()))};
}

action::EditCues new_cue_action(const v1::CueEdit& cue) {
  if (cue.name().empty() || cue.name().size() > kLongestCueName || cue.duration_seconds() < 0) {
    throw Error("a cue needs a name of at most 1024 bytes, and a duration that is not negative");
  }
  return {cue.name(), cue.segment(), wire::from_proto(cue.at()),
          words::checked_song_time(cue.duration_seconds()),
          Payload(cue.payload().begin(), cue.payload().end())};
}

action::Regrid regrid_action(const v1::Regrid& regrid) {
  if (regrid.change_case() == v1::Regrid::CHANGE_NOT_SET ||
      !(std::abs(regrid.nudge_seconds()) <= 10)) {
    throw Error("a grid can be nudged by up to 10s, halved, doubled or given a downbeat");
  }
  return {static_cast<action::Regrid::Change>(regrid.change_case() - 1), regrid.nudge_seconds()};
}

action::Reload reload_action(const Repertoire& repertoire, Decoding decoding, Prepared& prepared) {
  if (!repertoire.show || repertoire.show->path.empty()) {
    throw Error("there is no show file to reload");
  }
  const Confinement confined(repertoire.origin ? repertoire.origin->folders : std::nullopt);
  return {open_show(repertoire.show->path, decoding, prepared)};
}

Action to_action(const v1::Command& command, const CommandContext& terms, Decoding decoding,
                 Prepared& prepared) {
  switch (command.action_case()) {
    case v1::Command::kPlay:
      return action::Play{};
    case v1::Command::kPause:
      return action::Pause{};
    case v1::Command::kResume:
      return action::Resume{};
    case v1::Command::kStop:
      return action::Stop{};
    case v1::Command::kSeek:
      return action::Seek{wire::from_proto(command.seek())};
    case v1::Command::kLoop:
      return loop_action(command.loop());
    case v1::Command::kSpeed:
      return action::Speed{command.speed().value(),
                           checked_duration(command.speed().over_ns(), "a ramp")};
    case v1::Command::kGain:
      return action::Gain{command.gain().value(),
                          checked_duration(command.gain().over_ns(), "a fade")};
    case v1::Command::kLoad:
      return load_action(command.load(), terms, decoding, prepared);
    case v1::Command::kState:
      return state_action(command.state());
    case v1::Command::kNext:
      return action::State{.step = 1};
    case v1::Command::kPrevious:
      return action::State{.step = -1};
    case v1::Command::kRestart:
      return action::Restart{};
    case v1::Command::kStinger:
      return action::PlayStinger{command.stinger()};
    case v1::Command::kLayer:
      return action::Layer{command.layer().name(), command.layer().value(),
                           checked_duration(command.layer().over_ns(), "a fade")};
    case v1::Command::kParameter:
      return action::SetParameter{
          command.parameter().name(), command.parameter().value(),
          command.parameter().has_over_ns()
              ? std::optional(checked_duration(command.parameter().over_ns(), "a glide"))
              : std::nullopt};
    case v1::Command::kAddCue:
      return new_cue_action(command.add_cue());
    case v1::Command::kRemoveCue:
      return action::EditCues{command.remove_cue().name(), command.remove_cue().segment()};
    case v1::Command::kRegrid:
      return regrid_action(command.regrid());
    case v1::Command::ACTION_NOT_SET:
      throw Error("the command has no action that this daemon knows");
    default:
      throw Error("a batch cannot hold batch, cancel, reload, latency, click or quit");
  }
}

void set_timing(const v1::When& when, const std::string& player, const ClockMap& clock,
                Order& order) {
  order.timed_by_user = !when.at().empty();
  order.boundary = order.timed_by_user ? words::parse_boundary(when.at()) : std::nullopt;
  if (order.boundary) {
    order.boundary->player = when.on_player().empty() ? player : when.on_player();
  } else if (!when.on_player().empty()) {
    throw Error("--on needs a boundary to wait for, such as --at bar");
  }
  order.delay = checked_duration(when.delay_ns(), "a delay");
  if (when.heard_at_ns() > 0) {
    order.not_before = clock.frame_at(wire::daemon_time(when.heard_at_ns())).nearest();
  }
}

}  // namespace

bool is_daemon_command(const v1::Command& command) {
  return command.has_latency_ns() || command.has_click() || command.has_quit();
}

bool opens_files(const v1::Command& command) {
  return command.has_reload() || wire::loads_files(command);
}

Prepared prepare(v1::Command command, const ClockMap& clock, Decoding decoding,
                 const Repertoires& repertoires, const CommandContext& terms) {
  Prepared prepared;
  Order& order = prepared.order;
  wire::for_each_path(command,
                      [&](std::string& path) { look_in(terms.folders.value_or(Folders{}), path); });
  order.old_ids = terms.ids;
  order.said = std::make_shared<const v1::Command>(command);
  const std::string player(command.player().empty() ? words::kDefaultPlayer : command.player());
  set_timing(command.when(), player, clock, order);
  if (command.has_cancel()) {
    order.cancels = command.cancel();
  } else if (command.has_reload()) {
    const Repertoire& own = named(repertoires, "player", player);
    const action::Reload reload = reload_action(own, decoding, prepared);
    for (const auto& [name, other] : repertoires) {
      if (other.show && other.show->path == own.show->path) {
        order.steps.push_back({reload, name});
      }
    }
  } else if (!command.has_batch()) {
    order.steps.push_back({to_action(command, terms, decoding, prepared), player});
  } else if (const int size = command.batch().commands_size(); size == 0 || size > kLargestBatch) {
    throw Error("a batch must hold from 1 to 256 commands");
  }
  for (const v1::Command& inner : command.batch().commands()) {
    if (inner.has_when()) {
      throw Error("say when for the whole batch, not for a command in it");
    }
    order.steps.push_back({to_action(inner, terms, decoding, prepared),
                           inner.player().empty() ? player : inner.player()});
  }
  return prepared;
}

Nanoseconds checked_latency(Nanoseconds latency) {
  if (latency < -std::chrono::seconds{1} || latency > std::chrono::seconds{5}) {
    throw Error("the extra latency must be from -1s to 5s");
  }
  return latency;
}

}  // namespace beatd
