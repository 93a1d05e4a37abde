#pragma once

#include <optional>
#include <string>
#include <vector>

#include "beatd/v1/saved.pb.h"
#include "server/config.hpp"
#include "server/parent_link.hpp"

/// What `beatd` does once its options are read. Each throws Error.
namespace beatd::cli {

struct PlayOptions {
  std::optional<v1::Command> load;  ///< Without one the daemon is idle until it is told.
  bool paused = false;              ///< Also for what `--resume` brings back.
  bool click = false;
  bool exit_at_end = false;
};

/// How this process came to be.
struct Launch {
  std::vector<std::string> arguments;  ///< With which to start again.
  ParentLink* parent = nullptr;        ///< If a game has launched it.
  std::optional<v1::Handover> handover{};
};

void run_daemon(DaemonConfig config, const PlayOptions& options, const Launch& launch);

struct RenderOptions {
  std::optional<double> seconds;  ///< By default, the length of the song.
  std::string script;
  std::string out;
  std::vector<std::string> topics;
};

void render(const DaemonConfig& config, const PlayOptions& music, const RenderOptions& options);

struct InspectOptions {
  std::vector<std::string> files;
  std::optional<double> until;  ///< Seconds.
  bool json = false;
  std::string show;  ///< Files to write; `-` is standard output.
  std::string labels;
};

void inspect(const v1::Load& settings, const InspectOptions& options);

struct AnalyzeOptions {
  std::vector<std::string> songs;
  std::string bpm;
  std::string meter;
  bool json = false;
  bool save = false;
  v1::MapOptions maps;
};

void analyze(const AnalyzeOptions& options);

void list_devices();

}  // namespace beatd::cli
