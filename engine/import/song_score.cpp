// Gives a song its score, from its maps, its tags and listening.
#include <fmt/format.h>

#include <set>

#include "analysis/listening.hpp"
#include "beatd/words/text.hpp"
#include "conductor/show.hpp"
#include "import/map_reading.hpp"
#include "import/song.hpp"
#include "input/decoding.hpp"
#include "input/files.hpp"

namespace beatd {
namespace {

void take_remarks(const MapFile& map, Song& song) {
  for (const Remark& warning : map.warnings) {
    song.warnings.emplace_back(file_error(map.path, warning.text, warning.line).what());
  }
  if (map.loop) {
    song.segment.marked_loop = map.loop;
  }
}

void drop_overruled_cues(const std::vector<MapFile>& maps, MapFile& tags, Song& song) {
  std::set<std::string_view> names;
  for (const MapFile& map : tags.cues.empty() ? std::span<const MapFile>{} : maps) {
    for (const CueMark& cue : map.cues) {
      names.insert(cue.name);
    }
  }
  if (const auto count =
          std::erase_if(tags.cues, [&](const CueMark& cue) { return names.contains(cue.name); })) {
    song.warnings.emplace_back(
        file_error(
            tags.path,
            fmt::format("{} of its markers give way to the maps' cues of the same name", count))
            .what());
  }
}

std::string describe(const MapFile& map) {
  return fmt::format("{}, read as: {}{}{}{}{}", words::printable(as_utf8(map.path.string())),
                     map.format, map.reading.empty() ? "" : "; ", map.reading,
                     map.note_tracks.empty() ? "" : "; --notes can take track ",
                     fmt::join(map.note_tracks, ", "));
}

std::vector<MapFile> read_maps(const ScoreSources& sources, MapOptions options, Listings& listings,
                               Song& song) {
  std::vector<MapFile> maps;
  for (const std::filesystem::path& path : sources.maps) {
    options.forgiving = path == song.sheet;
    MapFile& map = maps.emplace_back(read_map(path, options));
    apply_song_ini(map, options.encoding, listings);
    if ((map.about.title + map.about.artist).contains(kUndecodable)) {
      map.warn(
          "its title or artist has letters that could not be decoded; name the encoding, as in "
          "--encoding windows-1252");
    }
    if (!song.files.empty()) {
      apply_mp3_delay(map, song.files.front().path);
    }
    if (map.forgiving && maps.size() > 1 && (map.timing || !map.tempo.empty())) {
      map.warn("its tempo gives way to that of the chart");
      map.timing.reset();
      map.tempo.clear();
    }
    take_remarks(map, song);
    song.sources.push_back(describe(map));
    song.stated_rate = map.rate ? map.rate : song.stated_rate;
    song.has_audio_nearby = song.files.empty() && (map.timing || !map.audio.empty()) &&
                            !find_audio_of(map, listings).empty();
    if (About& about = song.segment.about; about.title.empty() && about.difficulties.empty()) {
      about = map.about;
    }
  }
  if ((!options.note_tracks.empty() || !options.difficulty.empty()) &&
      std::ranges::none_of(maps, &MapFile::has_notes)) {
    throw Error(fmt::format("{} has no MIDI file or chart, which --notes and --difficulty need",
                            words::printable(song.segment.name)));
  }
  if (std::ranges::count_if(maps, [](const MapFile& map) { return map.timing.has_value(); }) > 1) {
    song.warnings.emplace_back(
        "several maps give the tempo of the whole song; the last one counts");
  }
  return maps;
}

bool is_in_bars(const CueMark& cue) {
  return !std::holds_alternative<SongTime>(cue.at) ||
         (cue.end && !std::holds_alternative<SongTime>(*cue.end));
}

/// A grid that is a beat off would move every cue in bars, and nothing would show it.
void refuse_cues_in_bars(std::vector<MapFile>& maps, const ScoreSources& sources, Song& song) {
  for (MapFile& map : maps) {
    const auto cue = std::ranges::find_if(map.cues, is_in_bars);
    if (cue == map.cues.end()) {
      continue;
    }
    const auto fault = [&, line = cue->line](std::string_view outcome) {
      return file_error(map.path,
                        fmt::format("cues in bars need a tempo that is not a guess{}; give --bpm "
                                    "and --first-downbeat, or a tempo map",
                                    outcome),
                        line);
    };
    if (sources.is_segment) {  // Show files of version 1 may rely on it.
      song.warnings.emplace_back(fault(", so these may be misplaced").what());
    } else if (map.forgiving) {
      song.warnings.emplace_back(fault(", so they are left out").what());
      std::erase_if(map.cues, is_in_bars);
    } else {
      throw fault("");
    }
  }
}

Listening listening_for(const ScoreSources& sources, const std::vector<MapFile>& maps,
                        bool is_tagged) {
  const bool marks_need_it = std::ranges::any_of(maps, [](const MapFile& map) {
    return !map.tempo.empty() || std::ranges::any_of(map.cues, is_in_bars);
  });
  if (sources.options.no_analysis() || (sources.listening == Listening::if_tagged && !is_tagged)) {
    return Listening::never;
  }
  return sources.listening == Listening::later && (marks_need_it || sources.tempo.first_downbeat)
             ? Listening::now
             : sources.listening;
}

/// For a song whose files give no grid. A tag gives its tempo, and listening the rest.
std::optional<Timing> find_timing(const ScoreSources& sources, std::vector<MapFile>& maps,
                                  const ImportContext& context, Song& song) {
  Segment& segment = song.segment;
  const auto tag = segment.tagged_bpm;
  if (!tag) {
    refuse_cues_in_bars(maps, sources, song);
  }
  const BeatHints hints{.meter = sources.tempo.meter, .tagged_bpm = tag};
  const Listening listening = listening_for(sources, maps, tag.has_value());
  song.is_listened_to = sources.listening != Listening::never && !sources.options.no_analysis();
  if (listening == Listening::later) {
    segment.awaits_beats = {hints.meter};
    return std::nullopt;
  }
  if (listening == Listening::by_caller) {
    for (MapFile& map : maps) {
      map.tempo.clear();
      std::erase_if(map.cues, is_in_bars);
    }
    return std::nullopt;
  }
  if (listening == Listening::never && !tag) {
    return std::nullopt;
  }
  FoundBeats found;
  if (listening == Listening::never) {
    found = {.confidence = spans_whole_beats(to_seconds(segment.length), *tag) ? 1.0 : 0.0,
             .follows_tag = true};
  } else {
    found = find_beats(song.paths(), hints, context.stop);
    context.throw_if_stopped();
  }
  const std::string name = words::printable(segment.name);
  if (!tag) {
    song.warnings.push_back(
        fmt::format("{} has no tempo given; listening found {}", name, describe(found, hints)));
  } else if (!found.follows_tag || found.is_doubtful()) {
    refuse_cues_in_bars(maps, sources, song);
    song.warnings.push_back(fmt::format("{} is tagged {:.7g} BPM; {}", name, *tag,
                                        listening == Listening::never
                                            ? "its first downbeat is taken to be its first sample"
                                            : "listening found " + describe(found, hints)));
  }
  return found.timing(hints);
}

}  // namespace

void read_score(ScoreSources sources, const ImportContext& context, Listings& listings,
                Song& song) {
  context.throw_if_stopped();
  Segment& segment = song.segment;
  MapOptions options = map_options(sources.options);
  MapFile tags;
  if (!song.files.empty()) {
    const SampleRate rate = segment.stems.front().audio->rate();
    options.song_length = segment.length;
    if (!sources.options.ignore_tags()) {
      tags = read_tags(song.files.front().path, rate, options);
      take_remarks(tags, song);
    }
    options.scale.rate = options.scale.rate.value_or(rate);
  }
  std::vector<MapFile> maps = read_maps(sources, options, listings, song);
  if (segment.marked_loop && !usable_marked_loop(segment)) {
    song.warnings.push_back(fmt::format(
        "the loop marked in {} is shorter than 50ms or not within the audio, and is not used",
        segment.name.text()));
  }
  maps.push_back(std::move(sources.own));
  drop_overruled_cues(maps, tags, song);
  for (const MapFile& map : maps) {
    tags.tagged_bpm = map.tagged_bpm ? map.tagged_bpm : tags.tagged_bpm;
  }
  song.tagged_bpm = tags.tagged_bpm;
  if (!sources.tempo.bpm && !tags.timing && std::ranges::none_of(maps, &MapFile::gives_tempo) &&
      (!song.files.empty() || tags.tagged_bpm)) {
    segment.tagged_bpm = tags.tagged_bpm;
    sources.listening = song.files.empty() ? Listening::never : sources.listening;
    tags.timing = find_timing(sources, maps, context, song);
  }
  std::vector<std::string> forgiven;
  segment.score = std::make_shared<const Score>(
      build_score(sources.tempo, std::move(maps), std::move(tags), &forgiven));
  song.warnings.insert(song.warnings.end(), forgiven.begin(), forgiven.end());
}

}  // namespace beatd
