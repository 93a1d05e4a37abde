#include "import/song.hpp"

#include <fmt/core.h>

#include "beatd/wire/convert.hpp"
#include "beatd/words/text.hpp"
#include "conductor/show.hpp"
#include "formats/lines.hpp"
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

void warn_of_silent_parts(Song& song) {
  if (song.files.empty()) {
    return;
  }
  if (song.segment.length == SongTime::zero()) {
    song.warnings.emplace_back(file_error(song.files.front().path, "it holds no audio").what());
    return;
  }
  if (!song.segment.score->tempo && !song.is_listened_to) {
    song.warnings.push_back(
        fmt::format("{} has no tempo, so it has no beats or bars; give one with --bpm",
                    song.segment.name.text()));
  }
  warn_of_unheard_cues(song);
}

std::vector<StemFile> audio_of_chart(const v1::Load& load, Listings& listings) {
  const MapOptions options = map_options(load.map_options());
  MapFile chart;
  try {
    chart = read_map(load.path(), options);
  } catch (const Error& error) {
    if (kind_by_name(load.path()) != FileKind::other) {
      throw;
    }
    throw Error(fmt::format("{} (it is not audio, so it was read as a map)", error.what()));
  }
  std::vector<StemFile> files = find_audio_of(chart, listings);
  if (files.empty()) {
    throw file_error(load.path(),
                     missing_audio_of(chart) + "; name the song, and give this file with --map");
  }
  return files;
}

void open_stem(const StemFile& file, const ImportContext& context, Opening opening, Song& song) {
  if (opening == Opening::to_inspect) {
    if (const AudioFormat format = open_decoder(file.path)->format(); format.frames == 0) {
      song.segment.stems.push_back({file.name, std::make_shared<const NoSound>(format.rate)});
      return;
    }
  }
  const auto audio = LazyAudio::open(file.path, context.decoding);
  if (opening != Opening::when_near) {
    audio->wake();
  }
  for (const std::string& warning :
       {audio->remark(), opening != Opening::when_near ? audio->take_fault() : ""}) {
    if (!warning.empty()) {
      song.warnings.push_back(warning);
    }
  }
  song.segment.length = std::max(song.segment.length, audio->length());
  song.segment.stems.push_back({file.name, audio});
  if (opening == Opening::to_inspect) {
    audio->rest();  // A folder of songs would fill the scratch disk.
  }
}

/// A chart is named by its title, and also answers to the name of its file or folder.
void name_after_chart(const std::filesystem::path& chart, Song& song) {
  constexpr std::size_t kLongestName = 256;
  song.other_name = song.segment.name.text();
  if (is_guitar_chart(chart)) {
    song.other_name =
        as_utf8(std::filesystem::absolute(chart).lexically_normal().parent_path().filename());
  }
  const std::string& title = song.segment.about.title;
  const bool usable = !title.empty() && title != "*" && title.size() <= kLongestName &&
                      !title.contains(kUndecodable);
  song.segment.name = usable ? as_cue_name(title) : song.other_name;
}

void choose_sheet(const ScoreSources& sources, Listings& listings, Song& song) {
  const auto sheet = sheet_beside(song, listings);
  const auto is_named = [&](const std::filesystem::path& map) {
    std::error_code ignored;
    return std::filesystem::equivalent(map, *sheet, ignored);
  };
  if (sheet && sources.maps.empty()) {
    song.sheet = *sheet;
  } else if (sheet && std::ranges::none_of(sources.maps, is_named)) {
    song.warnings.emplace_back(
        file_error(*sheet, "it is not used, since other maps are named; add it with --map").what());
  }
}

/// A sheet that nobody named must not keep its song from playing.
void read_score_and_sheet(ScoreSources sources, const ImportContext& context, Listings& listings,
                          Song& song) {
  std::string fault;
  if (!song.sheet.empty()) {
    try {
      ScoreSources with_sheet = sources;
      with_sheet.maps.push_back(song.sheet);
      Song tried = song;
      read_score(std::move(with_sheet), context, listings, tried);
      song = std::move(tried);
      return;
    } catch (const Error& error) {
      fault = error.what();
    }
  }
  read_score(std::move(sources), context, listings, song);
  if (!fault.empty()) {
    song.warnings.insert(song.warnings.begin(), fault + "; the song plays without this cue sheet");
  }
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

std::vector<std::filesystem::path> Song::paths() const {
  std::vector<std::filesystem::path> all;
  std::ranges::transform(files, std::back_inserter(all), &StemFile::path);
  return all;
}

std::optional<std::filesystem::path> sheet_beside(const Song& song, Listings& listings) {
  const auto beside = [&](std::filesystem::path file) {
    return listings.find(file.replace_extension(".csv"));
  };
  const auto sheet = beside(song.path);
  return sheet || song.files.size() != 1 ? sheet : beside(song.files.front().path);
}

Song open_song(const v1::Load& load, const ImportContext& context, Opening opening,
               Listening listening, Listings& listings) {
  Song song{.segment = {"clock", nullptr}, .path = load.path()};
  ScoreSources sources = score_sources(load);
  sources.listening = listening;
  const bool is_chart = !load.path().empty() && !is_audio(song.path);
  if (!load.path().empty()) {
    song.segment.name = as_utf8(song.path.stem().string());
    song.segment.length = {};
    song.files =
        is_chart ? audio_of_chart(load, listings) : std::vector(1, StemFile{"", song.path});
    // A table or a project that is played by its name is the sheet, or what that was made from.
    if (!is_chart || kind_by_name(song.path) != FileKind::other) {
      choose_sheet(sources, listings, song);
    }
  }
  if (is_chart) {
    sources.maps.insert(sources.maps.begin(), song.path);
  }
  for (const StemFile& file : song.files) {
    open_stem(file, context, opening, song);
  }
  read_score_and_sheet(std::move(sources), context, listings, song);
  if (is_chart) {
    name_after_chart(song.path, song);
  }
  warn_of_silent_parts(song);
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

}  // namespace beatd
