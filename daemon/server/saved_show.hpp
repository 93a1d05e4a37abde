#pragma once

#include "beatd/v1/saved.pb.h"
#include "server/daemon.hpp"
#include "server/meanwhile.hpp"

namespace beatd {

constexpr std::uint32_t kResumeVersion = 1;

/// With its paths in one spelling that any process can use, and that is always UTF-8.
v1::Load as_saved(v1::Load load);

bool has_music(const Conductor& conductor, const std::string& player);

/// Changes a saved show so that nothing in it starts to play by itself.
void hold_back(v1::SavedShow& show);

/// Saves where a daemon's show stands, and goes on from there. [the main thread]
class ShowSaver {
 public:
  /// What the daemon was first started with.
  struct Options {
    bool click = false;
    std::string device;
  };

  ShowSaver(Daemon& daemon, Options options) : daemon_(daemon), options_(std::move(options)) {}

  /// As of the first frame that has not been rendered.
  v1::SavedShow save();
  /// Returns when it is heard. The daemon has opened the saved device already. A player whose place
  /// has gone starts from the top.
  DaemonTime restore(const v1::SavedShow& show);
  /// Call it often. A player whose files cannot be read, as on a disk that is not mounted yet,
  /// stays saved and is tried again, until it plays or is given other music.
  void retry();
  [[nodiscard]] bool is_retrying() const { return !stranded_.empty(); }
  [[nodiscard]] bool is_retrying(const std::string& player) const;

 private:
  v1::Receipt restore_players(std::vector<v1::SavedPlayer> players, bool quietly);
  v1::Receipt load_paused(const v1::SavedPlayer& player);
  void keep_unused_edits(v1::SavedPlayer player);
  void say_again(const v1::SavedShow::Waiting& waiting);
  /// For a saved player or command.
  template <class Saved>
  [[nodiscard]] CommandContext context_for(const Saved& saved, bool confined) const;

  Daemon& daemon_;
  Options options_;
  bool device_was_restored_ = false;
  std::uint64_t first_id_ = 0;
  std::vector<v1::SavedPlayer> stranded_;
  /// Shared with the engine thread, which may outlast this.
  std::shared_ptr<Meanwhile> meanwhile_ = std::make_shared<Meanwhile>();
  /// By player: its music, with the edits of only those songs that it lacked when it was restored.
  std::map<std::string, v1::SavedPlayer> unused_edits_;
  DaemonTime next_try_;
};

}  // namespace beatd
