#include "import/song.hpp"

#include <fmt/core.h>

#include "audio/audio_file.hpp"
#include "beatd/wire/convert.hpp"
#include "beatd/wire/text.hpp"
#include "import/files.hpp"
#include "import/score_builder.hpp"

namespace beatd {
namespace {

TempoOptions tempo_options(const v1::Load& load) {
  TempoOptions options;
  if (load.has_bpm()) {
    options.bpm = load.bpm();
  }
  if (!load.meter().empty()) {
    options.meter = wire::parse_meter(load.meter());
  }
  if (load.has_first_downbeat_seconds()) {
    options.first_downbeat = to_seconds(wire::checked_song_time(load.first_downbeat_seconds()));
  }
  return options;
}

void warn_of_unheard_cues(Song& song) {
  const Segment& segment = *song.segment;
  const CueList& cues = segment.score->cues;
  const auto early = cues.starting(-kForever, -kSeamGrace);
  std::vector<const Cue*> unheard;
  for (const auto& outside : {early, cues.starting(segment.length - kSeamGrace, kForever)}) {
    for (const Cue& cue : outside) {
      if (cue.time > SongTime::zero() || cue.end() <= SongTime::zero()) {
        unheard.push_back(&cue);
      }
    }
  }
  if (!unheard.empty()) {
    song.warnings.push_back(fmt::format(
        "{} of {} cues are not within {} (0:00.000 up to {}) and will not fire; the first is '{}' "
        "at {}",
        unheard.size(), cues.all().size(), segment.name.text(),
        wire::format_clock(to_seconds(segment.length)), wire::printable(unheard[0]->name),
        wire::format_clock(to_seconds(unheard[0]->time))));
  }
}

}  // namespace

Score score_of(const v1::Load& load) {
  const TempoOptions options = tempo_options(load);
  std::vector<MapFile> maps;
  for (const std::string& path : load.maps()) {
    maps.push_back(read_map(path));
  }
  return build_score(options, std::move(maps));
}

Song open_song(const v1::Load& load, Decoding decoding) {
  auto segment =
      std::make_shared<Segment>(Segment{"clock", std::make_shared<const Score>(score_of(load))});
  Song song{segment, {}};
  if (load.path().empty()) {
    return song;
  }

  const auto audio = std::make_shared<const AudioFile>(load.path());
  if (decoding == Decoding::to_the_end) {
    audio->finish();
  }
  segment->name = as_utf8(std::filesystem::path(load.path()).stem().string());
  segment->length = audio->length();
  segment->stems.push_back({{}, audio});
  if (std::string fault = audio->take_fault(); !fault.empty()) {
    song.warnings.push_back(std::move(fault));
  }
  if (!segment->score->tempo) {
    song.warnings.push_back(fmt::format(
        "{} has no tempo, so it has no beats or bars; give one with --bpm", segment->name.text()));
  }
  warn_of_unheard_cues(song);
  return song;
}

}  // namespace beatd
