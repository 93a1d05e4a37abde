#include "server/saved_show.hpp"

#include <google/protobuf/util/message_differencer.h>
#include <spdlog/spdlog.h>

#include "beatd/wire/commands.hpp"
#include "beatd/wire/convert.hpp"
#include "beatd/wire/display.hpp"
#include "runtime/saving.hpp"

namespace beatd {
namespace {

constexpr std::chrono::seconds kRetryEvery{1};
/// Marks a path that is not UTF-8, which JSON cannot hold. Any other starts at a root.
constexpr std::string_view kHex = "hex:";

v1::Command load_command(const v1::SavedPlayer& player) {
  v1::Command command;
  command.set_player(player.name());
  *command.mutable_load() = player.load();
  command.mutable_load()->set_paused(true);
  wire::for_each_path(command, [](std::string& path) {
    path = path.starts_with(kHex) ? words::from_hex(path.substr(kHex.size())) : path;
  });
  return command;
}

}  // namespace

bool has_music(const Conductor& conductor, const std::string& player) {
  const PlayerModel* found = conductor.players().find(player);
  return found != nullptr && !found->library.empty();
}

v1::Load as_saved(v1::Load load) {
  v1::Command command;
  *command.mutable_load() = std::move(load);
  wire::resolve_paths(command);
  wire::for_each_path(command, [](std::string& path) {
    path = as_utf8(path) == path ? path : std::string(kHex) + words::to_hex(path);
  });
  return command.load();
}

void hold_back(v1::SavedShow& show) {
  for (v1::SavedPlayer& player : *show.mutable_players()) {
    if (player.play_state() == v1::Position::PLAYING) {
      player.set_play_state(v1::Position::PAUSED);
    }
  }
  // One that waits for a boundary is held by the pause.
  auto& waiting = *show.mutable_waiting();
  const auto is_timed = [](const v1::SavedShow::Waiting& each) {
    const v1::When& when = each.command().when();
    const bool timed = when.delay_ns() > 0 && (when.at().empty() || when.at() == "now");
    if (timed) {
      spdlog::warn("command {} ({}) is dropped, because of --paused", each.id(),
                   wire::describe(each.command()));
    }
    return timed;
  };
  waiting.erase(std::ranges::remove_if(waiting, is_timed).begin(), waiting.end());
}

template <class Saved>
CommandContext ShowSaver::context_for(const Saved& saved, bool confined) const {
  const Folders& media = daemon_.config().media;
  return {.access = {confined && !media.empty() ? std::optional(media) : std::nullopt,
                     saved.has_user() ? std::optional(saved.user()) : std::nullopt},
          .ids = {.first_free = first_id_}};
}

v1::SavedShow ShowSaver::save() {
  v1::SavedShow show;
  show.set_beatd_resume_version(kResumeVersion);
  if (const auto latency = daemon_.state().status().extra_latency_ns();
      latency != daemon_.config().latency.count()) {
    show.set_latency_ns(latency);
  }
  if (daemon_.clicks() != options_.click) {
    show.set_click(!options_.click);
  }
  if (const Output::State output = daemon_.state().output();
      output.was_chosen_by_command || device_was_restored_) {
    show.set_device(as_utf8(output.wanted));
  }
  show.set_device_option(as_utf8(options_.device));
  const Conductor conductor = daemon_.state().conductor();
  beatd::save(conductor, show);
  show.set_next_command_id(std::max(show.next_command_id(), first_id_));
  for (v1::SavedPlayer& player : *show.mutable_players()) {
    *player.mutable_load() = as_saved(player.load());
    const auto unused = unused_edits_.find(player.name());
    if (unused != unused_edits_.end() &&
        google::protobuf::util::MessageDifferencer::Equals(unused->second.load(), player.load())) {
      player.mutable_edits()->insert(unused->second.edits().begin(), unused->second.edits().end());
    }
  }
  for (const v1::SavedPlayer& player : stranded_) {
    if (!has_music(conductor, player.name())) {
      meanwhile_->apply_to(*show.add_players() = player);
    }
  }
  return show;
}

DaemonTime ShowSaver::restore(const v1::SavedShow& show) {
  first_id_ = show.next_command_id();
  v1::SavedShow::Waiting setting;
  if (show.has_latency_ns()) {
    setting.mutable_command()->set_latency_ns(show.latency_ns());
    say_again(setting);
  }
  device_was_restored_ = show.has_device();
  if (show.has_click()) {
    setting.mutable_command()->set_click(show.click());
    say_again(setting);
  }
  const v1::Receipt last = restore_players({show.players().begin(), show.players().end()}, false);
  for (const auto& waiting : show.waiting()) {
    say_again(waiting);
  }
  if (is_retrying()) {
    daemon_.watch_accepted(
        [meanwhile = meanwhile_](const v1::Command& command) { meanwhile->note(command); });
  }
  return wire::daemon_time(last.heard_at_ns());
}

bool ShowSaver::is_retrying(const std::string& player) const {
  return std::ranges::count(stranded_, player, &v1::SavedPlayer::name) > 0;
}

void ShowSaver::retry() {
  if (stranded_.empty() || daemon_now() < next_try_) {
    return;
  }
  const Conductor now = daemon_.state().conductor();
  std::erase_if(stranded_, [&](const auto& player) { return has_music(now, player.name()); });
  restore_players(std::exchange(stranded_, {}), true);
  if (!is_retrying()) {
    daemon_.watch_accepted(nullptr);
  }
}

v1::Receipt ShowSaver::restore_players(std::vector<v1::SavedPlayer> players, bool quietly) {
  v1::Command start;  // One batch, so that they start on one frame.
  v1::Receipt last;
  SilenceCauses causes;
  for (v1::SavedPlayer& player : players) {
    try {
      meanwhile_->apply_to(player);
      last = load_paused(player);
      keep_unused_edits(player);
      meanwhile_->apply_to(player);  // A load can take long.
      if (player.play_state() == v1::Position::PLAYING) {
        v1::Command& resume = *start.mutable_batch()->add_commands();
        resume.set_player(player.name());
        resume.mutable_resume();
      } else {
        spdlog::info("player '{}' waits until it is told to play", words::printable(player.name()));
      }
    } catch (const Error& error) {
      spdlog::log(quietly ? spdlog::level::debug : spdlog::level::warn,
                  "player '{}' goes on when this is mended: {}", words::printable(player.name()),
                  error.what());
      causes[player.name()] = error.what();
      stranded_.push_back(std::move(player));
    }
  }
  daemon_.state().set_stranded(std::move(causes));
  next_try_ = daemon_now() + kRetryEvery;
  return start.has_batch() ? daemon_.command(start) : last;
}

v1::Receipt ShowSaver::load_paused(const v1::SavedPlayer& player) {
  CommandContext context = context_for(player, player.confined());
  context.saved = std::make_shared<const v1::SavedPlayer>(player);
  try {
    return daemon_.command(load_command(player), context);
  } catch (const Error& error) {
    // Its edits and its controls do not depend on the place.
    v1::SavedPlayer from_the_top = player;
    from_the_top.clear_segment();
    from_the_top.set_play_state(v1::Position::PAUSED);
    context.saved = std::make_shared<const v1::SavedPlayer>(from_the_top);
    v1::Receipt receipt = daemon_.command(load_command(player), context);
    spdlog::warn("the place that was saved has gone, so player '{}' starts from the top: {}",
                 words::printable(player.name()), error.what());
    return receipt;
  }
}

void ShowSaver::keep_unused_edits(v1::SavedPlayer player) {
  const Conductor now = daemon_.state().conductor();
  if (!has_music(now, player.name())) {
    return;
  }
  const Show& show = now.players().find(player.name())->show();
  for (const auto& [id, segment] : show.segments) {
    player.mutable_edits()->erase(std::string(id));
  }
  for (const auto& [id, edits] : player.edits()) {
    spdlog::warn("'{}' is missing from the music; its edits are kept for a later start",
                 words::printable(id));
  }
  *player.mutable_load() = as_saved(show.origin->load);
  unused_edits_[player.name()] = player;
}

void ShowSaver::say_again(const v1::SavedShow::Waiting& waiting) {
  CommandContext as_before = context_for(waiting, true);
  as_before.ids.own = waiting.id();
  try {
    daemon_.command(waiting.command(), as_before);
  } catch (const Error& error) {
    spdlog::warn("a command that was saved is dropped: {}", error.what());
  }
}

}  // namespace beatd
