#include "import/song.hpp"

#include <fmt/format.h>

#include <set>

#include "analysis/listening.hpp"
#include "beatd/wire/convert.hpp"
#include "beatd/words/text.hpp"
#include "conductor/show.hpp"
#include "import/map_reading.hpp"
#include "input/files.hpp"

namespace beatd {
namespace {

class NoSound final : public Recording {
 public:
  explicit NoSound(SampleRate rate) : rate_(rate) {}

  [[nodiscard]] SampleRate rate() const override { return rate_; }
  [[nodiscard]] SongTime length() const override { return {}; }
  [[nodiscard]] std::string take_fault() const override { return {}; }
  [[nodiscard]] bool read(FrameCount /*first*/, std::span<float> /*left*/,
                          std::span<float> /*right*/) const override {
    return false;
  }

 private:
  SampleRate rate_;
};

void warn_of_unheard_cues(Song& song) {
  const Segment& segment = song.segment;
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
        words::format_clock(to_seconds(segment.length)), words::printable(unheard[0]->name),
        words::format_clock(to_seconds(unheard[0]->time))));
  }
}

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

std::optional<Timing> listen(const ScoreSources& sources, const ImportContext& context,
                             Song& song) {
  const BeatHints hints{.meter = sources.tempo.meter};
  // Cues may be placed in bars, and so cannot wait.
  if (sources.listening == Listening::later && sources.maps.empty() &&
      !sources.tempo.first_downbeat) {
    song.segment.awaits_beats = {hints.meter};
  } else if (sources.listening != Listening::never) {
    AudioPaths paths;
    std::ranges::transform(song.files, std::back_inserter(paths), &StemFile::path);
    const FoundBeats found = find_beats(paths, hints, context.stop);
    context.throw_if_stopped();
    song.warnings.push_back(fmt::format("{} has no tempo given; listening found {}",
                                        words::printable(song.segment.name),
                                        describe(found, hints)));
    song.was_listened_to = true;
    return found.timing(hints);
  }
  return std::nullopt;
}

std::string describe(const MapFile& map) {
  return fmt::format("{}, read as: {}{}{}", words::printable(as_utf8(map.path.string())),
                     map.format, map.note_tracks.empty() ? "" : "; --notes can take track ",
                     fmt::join(map.note_tracks, ", "));
}

std::vector<StemFile> audio_of_chart(const v1::Load& load) {
  const MapOptions options = map_options(load.map_options());
  MapFile chart;
  try {
    chart = read_map(load.path(), options);
  } catch (const Error& error) {
    throw Error(fmt::format("{} (it is not audio, so it was read as a map)", error.what()));
  }
  std::vector<StemFile> files = find_audio_of(chart);
  if (files.empty()) {
    throw file_error(
        load.path(),
        fmt::format("{}; name the song, and give this file with --map",
                    chart.audio.empty()
                        ? "it is not audio, and no song of its name is beside it"
                        : "its song '" + words::printable(chart.audio) + "' is missing"));
  }
  return files;
}

std::shared_ptr<const Recording> open_audio(const std::filesystem::path& path,
                                            const ImportContext& context, Opening opening) {
  if (opening == Opening::to_inspect) {
    if (const AudioFormat format = open_decoder(path)->format(); format.frames == 0) {
      return std::make_shared<const NoSound>(format.rate);
    }
  }
  const auto audio = LazyAudio::open(path, context.decoding);
  if (opening != Opening::when_near) {
    audio->wake();
  }
  return audio;
}

}  // namespace

ScoreSources score_sources(const v1::Load& load) {
  ScoreSources sources{.options = load.map_options(),
                       .maps = {load.maps().begin(), load.maps().end()}};
  if (load.has_bpm()) {
    sources.tempo.bpm = load.bpm();
  }
  if (!load.meter().empty()) {
    sources.tempo.meter = words::parse_meter(load.meter());
  }
  if (load.has_first_downbeat_seconds()) {
    sources.tempo.first_downbeat =
        to_seconds(words::checked_song_time(load.first_downbeat_seconds()));
  }
  return sources;
}

void read_score(ScoreSources sources, const ImportContext& context, Song& song) {
  context.throw_if_stopped();
  Segment& segment = song.segment;
  MapOptions options = map_options(sources.options);
  MapFile tags;
  if (!song.files.empty()) {
    const SampleRate rate = segment.stems.front().audio->rate();

    options.song_length = segment.length;
    options.scale.rate = options.scale.rate.value_or(rate);
    if (!sources.options.ignore_tags()) {
      tags = read_tags(song.files.front().path, rate, options);
      take_remarks(tags, song);
    }
  }
  std::vector<MapFile> maps;
  for (const std::filesystem::path& path : sources.maps) {
    MapFile& map = maps.emplace_back(read_map(path, options));
    apply_song_ini(map);
    take_remarks(map, song);
    song.sources.push_back(describe(map));
    song.stated_rate = map.rate ? map.rate : song.stated_rate;
    song.has_audio_nearby = song.files.empty() && map.timing && !find_audio_of(map).empty();
  }
  if (!options.note_tracks.empty() &&
      std::ranges::all_of(maps, [](const MapFile& map) { return map.note_tracks.empty(); })) {
    throw Error("--notes needs a MIDI file among the maps");
  }
  if (std::ranges::count_if(maps, [](const MapFile& map) { return map.timing.has_value(); }) > 1) {
    song.warnings.emplace_back(
        "several maps give the tempo of the whole song; the last one counts");
  }
  if (segment.marked_loop && !usable_marked_loop(segment)) {
    song.warnings.push_back(fmt::format(
        "the loop marked in {} is shorter than 50ms or not within the audio, and is not used",
        segment.name.text()));
  }
  maps.push_back(std::move(sources.own));
  drop_overruled_cues(maps, tags, song);
  if (!song.files.empty() && !sources.tempo.bpm && !tags.timing && !sources.options.no_analysis() &&
      std::ranges::none_of(maps, &MapFile::gives_tempo)) {
    tags.timing = listen(sources, context, song);
  }
  segment.score =
      std::make_shared<const Score>(build_score(sources.tempo, std::move(maps), std::move(tags)));
}

Song open_song(const v1::Load& load, const ImportContext& context, Opening opening,
               Listening listening) {
  Song song{{"clock", nullptr}};
  ScoreSources sources = score_sources(load);
  sources.listening = listening;
  if (!load.path().empty()) {
    song.segment.name = as_utf8(std::filesystem::path(load.path()).stem().string());
    song.segment.length = {};
    if (is_audio(load.path())) {
      song.files = {{"", load.path()}};
    } else {
      song.files = audio_of_chart(load);
      if (song.segment.name.text() == "notes") {  // As in every Clone Hero folder.
        const auto chart = std::filesystem::absolute(load.path()).lexically_normal();
        song.title = as_utf8(chart.parent_path().filename().string());
      }
      sources.maps.insert(sources.maps.begin(), load.path());
    }
  }
  for (const StemFile& file : song.files) {
    const auto audio = open_audio(file.path, context, opening);
    song.segment.length = std::max(song.segment.length, audio->length());
    song.segment.stems.push_back({file.name, audio});
    if (std::string fault = opening != Opening::when_near ? audio->take_fault() : "";
        !fault.empty()) {
      song.warnings.push_back(std::move(fault));
    }
  }
  read_score(std::move(sources), context, song);
  return song;
}

void apply_loop(const v1::Load& load, Song& song) {
  const v1::Loop& loop = load.loop();
  if (!load.has_loop() || loop.off()) {
    return;
  }
  Segment& segment = song.segment;
  segment.loop = loop_between(
      segment, loop.has_start() ? std::optional(wire::from_proto(loop.start())) : std::nullopt,
      loop.has_end() ? std::optional(wire::from_proto(loop.end())) : std::nullopt);
  if (loop.has_start() || loop.has_end()) {
    segment.marked_loop = segment.loop;
  }
}

void warn_of_silent_parts(Song& song) {
  if (song.files.empty()) {
    return;
  }
  if (song.segment.length == SongTime::zero()) {
    song.warnings.emplace_back(file_error(song.files.front().path, "it holds no audio").what());
    return;
  }
  if (!song.segment.score->tempo && !song.was_listened_to) {
    song.warnings.push_back(
        fmt::format("{} has no tempo, so it has no beats or bars; give one with --bpm",
                    song.segment.name.text()));
  }
  warn_of_unheard_cues(song);
}

}  // namespace beatd
