#include "server/resume_file.hpp"

#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/message_differencer.h>
#include <spdlog/spdlog.h>

#include "beatd/wire/commands.hpp"
#include "beatd/wire/convert.hpp"
#include "server/saved_show.hpp"

namespace beatd {
namespace {

using google::protobuf::util::MessageDifferencer;

constexpr std::chrono::milliseconds kSaveEvery{500};
/// Saving takes no more than one part in this many of the time.
constexpr int kSavingShare = 20;

/// Copies of one game that run at once.
constexpr int kMostCopies = 64;

/// Daemons on different endpoints keep their places apart.
std::filesystem::path usual_resume_file(std::string name) {
  const auto is_odd = [](unsigned char c) { return std::isalnum(c) == 0; };
  std::ranges::replace_if(name, is_odd, '-');
  return platform::user_folder(platform::Keeps::state) / ("resume-" + name + ".json");
}

/// A daemon that takes any free port, as a game's does, is known only by its music.
std::filesystem::path resume_file_for_music(const v1::Load& music, platform::File& lock) {
  const Hash hash = hash_of(music.SerializeAsString());
  std::error_code ignored;
  std::filesystem::create_directories(platform::user_folder(platform::Keeps::state), ignored);
  std::filesystem::path path;
  for (int copy = 1; copy <= kMostCopies && !lock; ++copy) {
    path = usual_resume_file(fmt::format("{:016x}-{}", hash, copy));
    lock = platform::try_lock_file(path.string() + ".lock");
  }
  return path;
}

v1::Load music_of(v1::Command load) {
  wire::for_each_path(load, [](std::string& path) {
    path = (std::filesystem::absolute(path) / "").lexically_normal().parent_path().string();
  });
  load.mutable_load()->clear_paused();
  return as_saved(load.load());
}

}  // namespace

ResumeFile::ResumeFile(const DaemonConfig& config, const std::optional<v1::Command>& load)
    : path_(config.resume_file.empty() ? usual_resume_file(config.control) : config.resume_file),
      started_with_(music_of(load.value_or(v1::Command{}))) {
  std::error_code missing;
  std::filesystem::path source = path_;
  if (config.resume_file.empty() && config.control.ends_with(":*")) {
    path_ = resume_file_for_music(started_with_, lock_);
    // Until it has a file of its own, it reads the one that all such daemons once shared.
    source = std::filesystem::exists(path_, missing) ? path_ : source;
  } else if (config.was_handed_over && std::filesystem::exists(path_.string() + ".lock", missing)) {
    lock_ = platform::try_lock_file(path_.string() + ".lock");
  }
  const std::string text = std::filesystem::exists(source, missing) ? read_bytes(source) : "";
  v1::SavedShow saved;
  if (google::protobuf::util::JsonStringToMessage(text, &saved).ok() &&
      saved.beatd_resume_version() == kResumeVersion) {
    saved.mutable_started_with()->clear_paused();
    if (MessageDifferencer::Equals(saved.started_with(), started_with_)) {
      if (!config.was_handed_over && saved.device_option() != config.device.name) {
        saved.clear_device();
      }
      found_ = std::move(saved);
    } else {
      spdlog::info("the place that was saved is in other music, so this starts from the top");
    }
  } else if (config.resume_file.empty() || text.contains("beatd_resume_version") ||
             text.find_first_not_of('\0') == std::string::npos) {
    if (!text.empty()) {
      const std::filesystem::path aside = source.string() + ".unread";
      std::filesystem::rename(source, aside, missing);
      spdlog::warn(
          file_error(aside, "it is damaged or from a later beatd, so it is set aside").what());
    }
  } else {
    throw file_error(path_, "it is not a resume file, and would be overwritten; name another");
  }
  const std::filesystem::path trial = path_.string() + ".trial";
  if (const auto failure = platform::replace_file(trial, "")) {
    throw file_error(path_, words::lower(failure.message()));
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

}  // namespace beatd
