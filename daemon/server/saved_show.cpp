#include "server/saved_show.hpp"

#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/message_differencer.h>
#include <spdlog/spdlog.h>

#include "beatd/wire/commands.hpp"
#include "beatd/wire/convert.hpp"

namespace beatd {
namespace {

using google::protobuf::util::MessageDifferencer;

constexpr std::uint32_t kResumeVersion = 1;
constexpr std::chrono::milliseconds kSaveEvery{500};
/// Saving takes no more than one part in this many of the time.
constexpr int kSavingShare = 20;

/// Daemons on different endpoints keep their places apart.
std::filesystem::path usual_resume_file(std::string control) {
  const auto is_odd = [](unsigned char c) { return std::isalnum(c) == 0; };
  std::ranges::replace_if(control, is_odd, '-');
  return platform::user_folder(platform::Keeps::state) / ("resume-" + control + ".json");
}

/// Loads it paused, so that all players can start on one frame.
v1::Receipt restore_player(Daemon& daemon, const v1::SavedPlayer& player) {
  v1::Command load;
  load.set_player(player.name());
  *load.mutable_load() = player.load();
  load.mutable_load()->set_paused(true);
  const Folders& media = daemon.config().media;
  const auto folders = player.confined() && !media.empty() ? std::optional(media) : std::nullopt;
  try {
    return daemon.command(load, {folders, std::make_shared<const v1::SavedPlayer>(player)});
  } catch (const Error& error) {
    v1::Receipt receipt = daemon.command(load, {folders});
    spdlog::warn("player '{}' starts from the top: {}", wire::printable(player.name()),
                 error.what());
    return receipt;
  }
}

}  // namespace

v1::SavedShow save_show(Daemon& daemon, bool click) {
  v1::SavedShow show;
  show.set_beatd_resume_version(kResumeVersion);
  if (const auto latency = daemon.state().status().extra_latency_ns();
      latency != daemon.config().latency.count()) {
    show.add_commands()->set_latency_ns(latency);
  }
  if (daemon.clicks() != click) {
    show.add_commands()->set_click(!click);
  }
  daemon.state().conductor().save(show);
  return show;
}

DaemonTime restore_show(Daemon& daemon, const v1::SavedShow& show) {
  const auto say_again = [&](bool those_for_the_daemon) {
    const Folders& media = daemon.config().media;
    for (const v1::Command& command : show.commands()) {
      try {
        if (is_daemon_command(command) == those_for_the_daemon) {
          daemon.command(command, {media.empty() ? std::nullopt : std::optional(media)});
        }
      } catch (const Error& error) {
        spdlog::warn("a command that was waiting is dropped: {}", error.what());
      }
    }
  };
  say_again(true);
  v1::Command start;
  v1::Receipt last;
  for (const v1::SavedPlayer& player : show.players()) {
    try {
      last = restore_player(daemon, player);
      if (player.play_state() == v1::Position::PLAYING) {
        v1::Command& resume = *start.mutable_batch()->add_commands();
        resume.set_player(player.name());
        resume.mutable_resume();
      }
    } catch (const Error& error) {
      spdlog::warn("player '{}' cannot go on: {}", wire::printable(player.name()), error.what());
    }
  }
  if (start.has_batch()) {
    last = daemon.command(start);
  }
  say_again(false);
  return wire::daemon_time(last.heard_at_ns());
}

ResumeFile::ResumeFile(const DaemonConfig& config, const std::optional<v1::Command>& load)
    : path_(config.resume_file.empty() ? usual_resume_file(config.control) : config.resume_file) {
  v1::Command music = load.value_or(v1::Command{});
  wire::resolve_paths(music);
  started_with_ = music.load();

  std::error_code missing;
  const std::string text = std::filesystem::exists(path_, missing) ? read_bytes(path_) : "";
  v1::SavedShow saved;
  if (google::protobuf::util::JsonStringToMessage(text, &saved).ok() &&
      saved.beatd_resume_version() == kResumeVersion) {
    if (MessageDifferencer::Equals(saved.started_with(), started_with_)) {
      found_ = std::move(saved);
    } else {
      spdlog::info("the place that was saved is in other music, so this starts from the top");
    }
  } else if (config.resume_file.empty() || text.find("beatd_resume_version") != std::string::npos ||
             text.find_first_not_of('\0') == std::string::npos) {
    if (!text.empty()) {
      const std::filesystem::path aside = path_.string() + ".unread";
      std::filesystem::rename(path_, aside, missing);
      spdlog::warn(
          file_error(aside, "it is damaged or from a later beatd, so it is set aside").what());
    }
  } else {
    throw file_error(path_, "it is not a resume file, and would be overwritten; name another");
  }
  const std::filesystem::path trial = path_.string() + ".trial";
  if (const auto failure = platform::replace_file(trial, "")) {
    throw file_error(path_, wire::lower(failure.message()));
  }
  std::filesystem::remove(trial, missing);
}

bool ResumeFile::is_due(std::uint64_t plan_version) const {
  const Nanoseconds since = daemon_now() - written_at_;
  return since > kSavingShare * took_ && (plan_version != plan_version_ || since >= kSaveEvery);
}

void ResumeFile::write(const std::function<v1::SavedShow()>& save, std::uint64_t plan_version) {
  plan_version_ = plan_version;
  written_at_ = daemon_now();
  v1::SavedShow show = save();
  *show.mutable_started_with() = started_with_;
  if (!MessageDifferencer::Equals(show, written_)) {
    const auto failure = platform::replace_file(path_, wire::to_json(show) + "\n");
    if (!std::exchange(failing_, static_cast<bool>(failure)) && failure) {
      spdlog::warn(file_error(path_, "the place is not being saved: " + failure.message()).what());
    }
    written_ = failure ? v1::SavedShow{} : std::move(show);
  }
  took_ = std::min<Nanoseconds>(daemon_now() - written_at_, kSaveEvery);
}

void ResumeFile::remove() const {
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
}

}  // namespace beatd
