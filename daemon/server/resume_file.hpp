#pragma once

#include "beatd/v1/saved.pb.h"
#include "server/config.hpp"

namespace beatd {

/// The file of `--resume`.
class ResumeFile {
 public:
  /// Throws Error if it cannot be written, or if something else is there that would be lost.
  ResumeFile(const DaemonConfig& config, const std::optional<v1::Command>& load);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Empty if nothing was saved of the same music.
  [[nodiscard]] const std::optional<v1::SavedShow>& found() const { return found_; }
  /// Twice a second and after each command, unless the disk is slow.
  [[nodiscard]] bool is_due(std::uint64_t plan_version) const;
  void write(const std::function<v1::SavedShow()>& save, std::uint64_t plan_version);

 private:
  std::filesystem::path path_;
  platform::File lock_;
  v1::Load started_with_;
  std::optional<v1::SavedShow> found_;
  v1::SavedShow written_;
  std::uint64_t plan_version_ = 0;
  DaemonTime written_at_;
  Nanoseconds took_{};
  bool failing_ = false;
};

}  // namespace beatd
