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
  const auto past = cues.starting(segment.length + std::chrono::milliseconds{1}, kForever);
  if (!past.empty()) {
    song.warnings.push_back(fmt::format(
        "{} of {} cues lie past the end of {} ({}); the first is '{}' at {}", past.size(),
        cues.all().size(), segment.name.text(), wire::format_clock(to_seconds(segment.length)),
        wire::printable(past[0].name), wire::format_clock(to_seconds(past[0].time))));
  }
}

}  // namespace

Song open_song(const v1::Load& load, Decoding decoding) {
  const TempoOptions options = tempo_options(load);
  std::vector<MapFile> maps;
  for (const std::string& path : load.maps()) {
    maps.push_back(read_map(path));
  }
  auto segment = std::make_shared<Segment>(
      Segment{.name = "clock",
              .score = std::make_shared<const Score>(build_score(options, std::move(maps)))});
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
