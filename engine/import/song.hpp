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
  std::filesystem::path path{};   ///< Of the audio or chart by which it was named.
  std::filesystem::path sheet{};  ///< The cue sheet that it took, or tried to.
  std::string other_name{};       ///< That of a chart's file or folder.
  std::optional<double> tagged_bpm{};
  bool is_listened_to = false;              ///< Now, or when it is played.
  std::optional<SampleRate> stated_rate{};  ///< By a map. That of the audio wins.
  std::vector<std::string> sources{};       ///< Each map, and what it was taken for.
  bool has_audio_nearby = false;  ///< It has none, but its last map is a chart that can find some.

  [[nodiscard]] std::vector<std::filesystem::path> paths() const;
};

/// When a song with no tempo is analysed for one. A playlist's later songs wait until they are
/// near, and `inspect` listens only where a tag would otherwise give another grid than is played.
/// `analyze` listens by itself.
enum class Listening { never, by_caller, if_tagged, now, later };

/// Where the score of a song comes from.
struct ScoreSources {
  TempoOptions tempo{};
  v1::MapOptions options{};
  std::vector<std::filesystem::path> maps{};
  MapFile own{};            ///< The marks that a show has inline.
  bool is_segment = false;  ///< Of a show file.
  Listening listening = Listening::never;
};

ScoreSources score_sources(const v1::Load& load);

/// Gives a song, whose audio is open, its score and its marked loop. Throws Error.
void read_score(ScoreSources sources, const ImportContext& context, Listings& listings, Song& song);

/// The .csv that has the name of a song's chart or audio, in any letter case.
std::optional<std::filesystem::path> sheet_beside(const Song& song, Listings& listings);

/// A file that holds markers and no sound can be inspected, though not played.
enum class Opening { at_once, when_near, to_inspect };

/// Reads the audio or chart, and the maps, that a load command names; any of them may be absent.
/// With no map, the song takes the cue sheet beside it. Throws Error.
Song open_song(const v1::Load& load, const ImportContext& context, Opening opening,
               Listening listening, Listings& listings);

/// Gives a song the loop that a load command asks for, if any. Throws Error.
void apply_loop(const v1::Load& load, Song& song);

}  // namespace beatd
