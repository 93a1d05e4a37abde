#pragma once

#include <stop_token>

#include "beatd/error.hpp"
#include "beatd/v1/command.pb.h"
#include "import/chart_audio.hpp"
#include "import/score_builder.hpp"
#include "media/lazy_audio.hpp"

namespace beatd {

/// How files are read.
struct ImportContext {
  Decoding decoding = Decoding::to_the_end;
  std::stop_token stop{};  ///< Once it is set, the reading soon ends with Error.

  void throw_if_stopped() const {
    if (stop.stop_requested()) {
      throw Error("loading was cancelled");
    }
  }
};

/// A segment, and what the user should know about it.
struct Song {
  Segment segment;
  std::vector<std::string> warnings{};
  std::vector<StemFile> files{};
  std::string title{};  ///< Another name for it, if that of its file says nothing.
  bool was_listened_to = false;
  std::optional<SampleRate> stated_rate{};  ///< By a map. That of the audio wins.
  std::vector<std::string> sources{};       ///< Each map, and what it was taken for.
  bool has_audio_nearby = false;  ///< It has none, but its last map is a chart that can find some.
};

/// When a song with no tempo is analysed for one. A playlist's later songs wait until they are
/// near.
enum class Listening { never, now, later };

/// Where the score of a song comes from.
struct ScoreSources {
  TempoOptions tempo{};
  v1::MapOptions options{};
  std::vector<std::filesystem::path> maps{};
  MapFile own{};  ///< The marks that a show has inline.
  Listening listening = Listening::never;
};

ScoreSources score_sources(const v1::Load& load);

/// Gives a song, whose audio is open, its score and its marked loop. Throws Error.
void read_score(ScoreSources sources, const ImportContext& context, Song& song);

/// A file that holds markers and no sound can be inspected, though not played.
enum class Opening { at_once, when_near, to_inspect };

/// Reads the audio or chart, and the maps, that a load command names; any of them may be absent.
/// Throws Error.
Song open_song(const v1::Load& load, const ImportContext& context,
               Opening opening = Opening::at_once, Listening listening = Listening::never);

/// Gives a song the loop that a load command asks for, if any. Throws Error.
void apply_loop(const v1::Load& load, Song& song);

/// Adds warnings for a missing tempo and for cues outside the audio.
void warn_of_silent_parts(Song& song);

}  // namespace beatd
