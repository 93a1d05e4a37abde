#include "runtime/loading.hpp"

#include "beatd/wire/commands.hpp"
#include "import/music.hpp"
#include "import/song_list.hpp"
#include "runtime/saving.hpp"

namespace beatd {
namespace {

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

/// Players that have loaded the same music in the same way are reloaded together.
std::string source_of(v1::Load load) {
  load.clear_paused();
  return is_show_file(load.path()) ? std::filesystem::absolute(load.path()).string()
                                   : load.ShortDebugString();
}

Show read_origin(std::shared_ptr<const Origin> origin, const ImportContext& import,
                 std::vector<std::string>& warnings) {
  const Confinement confined(origin->access);
  Show show = read_music(origin->load, import);
  warnings.insert(warnings.end(), show.warnings.begin(), show.warnings.end());
  show.origin = std::move(origin);
  return show;
}

/// So that a show which cannot be decoded fails to load, in place of playing silence.
void open_first_audio(const std::shared_ptr<const Show>& show) {
  const Route first = Sequence{}.route(Library{show}, {.name = show->start}, false);
  for (const Stem& stem : show->segments.at(first.segment)->stems) {
    stem.audio->wake();
  }
}

void reload(Order& order, const Roster& players, std::int64_t first_cue_id,
            const ImportContext& import, std::vector<std::string>& warnings) {
  const Show& old = players.at(order.steps.front().player).show();
  if (!old.origin) {
    throw Error("this player's music did not come from files");
  }
  Show show = read_origin(old.origin, import, warnings);
  show.source = old.source;
  order.steps.clear();
  for (const PlayerModel& player : players.all()) {
    if (!player.library.empty() && player.show().source == show.source) {
      order.steps.push_back({action::Reload{{show, player.library, first_cue_id}}, player.name()});
    }
  }
}

}  // namespace

bool needs_files(const Order& order) {
  return std::ranges::any_of(order.steps, [](const Step& step) {
    const auto* load = std::get_if<action::Load>(&step.action);
    const auto* reload = std::get_if<action::Reload>(&step.action);
    return (load != nullptr && !load->show) || (reload != nullptr && reload->reread.empty());
  });
}

std::vector<std::string> read_files(Order& order, const Roster& players, std::int64_t first_cue_id,
                                    const ImportContext& import) {
  std::vector<std::string> warnings;
  const auto original = std::make_shared<OriginalCommand>(*order.original);
  const CommandContext& context = original->context;
  v1::Command& command = original->command;
  if (command.has_reload()) {
    reload(order, players, first_cue_id, import, warnings);
    return warnings;
  }

  wire::for_each_path(command, [&](std::string& path) {
    look_in(context.access.folders.value_or(Folders{}), path);
  });
  for (std::size_t index = 0; index < order.steps.size(); ++index) {
    if (auto* load = std::get_if<action::Load>(&order.steps[index].action)) {
      const v1::Load& what =
          (command.has_batch() ? command.batch().commands(static_cast<int>(index)) : command)
              .load();
      Show show = read_origin(std::make_shared<const Origin>(Origin{what, context.access}), import,
                              warnings);
      show.source = source_of(what);
      load->show = std::make_shared<const Show>(std::move(show));
      if (context.saved) {
        load->bookmark =
            std::make_shared<const Bookmark>(bookmark_of(*context.saved, load->show, warnings));
      } else {
        open_first_audio(load->show);
      }
    }
  }
  order.original = original;
  return warnings;
}

}  // namespace beatd
