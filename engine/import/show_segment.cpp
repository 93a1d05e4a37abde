#include <fmt/core.h>

#include "beatd/plan.hpp"
#include "conductor/show.hpp"
#include "import/map_reading.hpp"
#include "import/show_file.hpp"
#include "import/song.hpp"

namespace beatd {
namespace {

/// As in a table, but a plain number needs its unit.
MarkPlace parse_mark_place(std::string_view text) {
  return words::to_number(text) ? song_time(words::parse_seconds(text)) : parse_time_cell(text, {});
}

void read_cue(const Section& section, MapFile& own) {
  section.allow({"name", "at", "end", "duration", "payload"});
  CueMark cue{.name = {}, .at = section.need("at").as(parse_mark_place), .line = section.line()};
  section.read("end", cue.end, parse_mark_place);
  section.read("duration", cue.duration, parse_length);
  for (const auto& [key, value] : section.entries("payload")) {
    cue.payload[key] = value.text();
  }
  section.need("name").as([&](const std::string& name) {
    cue.name = name;
    own.add(std::move(cue));
  });
}

TempoMark read_change(const Section& section) {
  section.allow({"at", "bpm", "ramp", "meter", "time"});
  TempoMark mark{.at = section.need("at").as(parse_mark_place), .line = section.line()};
  section.read("bpm", mark.bpm, words::parse_bpm);
  section.read("meter", mark.meter, words::parse_meter);
  section.read("time", mark.seconds, words::parse_seconds);
  mark.ramp = section.find("ramp") && section.need("ramp").flag();
  return mark.bpm || mark.meter ? mark : throw section.error("a change needs a bpm or a meter");
}

v1::MapOptions read_map_options(const Section& section) {
  v1::MapOptions options;
  for (const auto& entry : {std::pair{"fps", options.mutable_fps()},
                            {"time_unit", options.mutable_time_unit()},
                            {"map_rate", options.mutable_rate()},
                            {"map_start", options.mutable_start()},
                            {"encoding", options.mutable_encoding()},
                            {"time_column", options.mutable_time_column()},
                            {"difficulty", options.mutable_difficulty()}}) {
    section.read(entry.first, *entry.second, [&](const std::string& text) {
      *entry.second = text;
      map_options(options);  // Checked here, where the line is known.
      return text;
    });
  }
  for (const Section& track : section.items("notes")) {
    options.add_notes(track.text());
  }
  options.set_ignore_tags(section.find("ignore_tags") && section.need("ignore_tags").flag());
  options.set_no_analysis(section.find("analyze") && !section.need("analyze").flag());
  return options;
}

ScoreSources read_sources(const Section& section, const std::filesystem::path& file) {
  ScoreSources sources{.options = read_map_options(section), .own = {file}, .is_segment = true};
  TempoOptions& options = sources.tempo;
  section.read("bpm", options.bpm, words::parse_bpm);
  section.read("meter", options.meter, words::parse_meter);
  section.read("first_downbeat", options.first_downbeat, words::parse_seconds);
  for (const Section& map : section.items("map")) {
    map.as([&](auto& /*text*/) { check_readable(map.path()); });
    sources.maps.push_back(map.path());
  }
  for (const Section& change : section.items("changes")) {
    sources.own.add(read_change(change));
  }
  for (const Section& cue : section.items("cues")) {
    read_cue(cue, sources.own);
  }
  // An entry that is given as a time is where bar 1 starts, unless something else says.
  if (const auto entry = section.find("entry"); entry && options.bpm && !options.first_downbeat) {
    if (const Place place = entry->as(words::parse_place);
        std::holds_alternative<SongTime>(place)) {
      options.first_downbeat = to_seconds(std::get<SongTime>(place));
    }
  }
  return sources;
}

}  // namespace

SongTime parse_length(std::string_view text) {
  const double seconds = words::parse_seconds(text);
  return seconds >= 0 ? song_time(seconds) : throw Error("this time cannot be negative");
}

Segment read_sound(const std::string& name, const Section& section, std::vector<std::string> keys,
                   const ImportContext& context, Show& show) {
  const Listening listening =
      std::ranges::count(keys, "analyze") > 0 ? Listening::now : Listening::never;
  keys.insert(keys.end(), {"audio",       "stems",      "bpm",      "meter",  "first_downbeat",
                           "changes",     "map",        "cues",     "fps",    "time_unit",
                           "map_rate",    "map_start",  "encoding", "notes",  "ignore_tags",
                           "time_column", "difficulty", "title",    "artist", "preview"});
  section.allow(keys);
  if (name.empty() || name.size() > 256 || name == "*") {
    throw section.error("a name must be 1 to 256 bytes long, and cannot be *");
  }
  Song song{{name, nullptr}};
  Segment& segment = song.segment;
  auto stems = section.entries("stems");
  if (const auto audio = section.find("audio")) {
    stems.emplace_back("", *audio);
  }
  for (const auto& entry : stems) {
    const Section& stem = entry.second;
    const auto audio =
        stem.as([&](auto& /*text*/) { return LazyAudio::open(stem.path(), context.decoding); });
    segment.length =
        segment.stems.empty() ? audio->length() : std::max(segment.length, audio->length());
    segment.stems.push_back({entry.first, audio});
    song.files.push_back({entry.first, stem.path()});
    if (!audio->remark().empty()) {
      song.warnings.push_back(audio->remark());
    }
  }
  ScoreSources sources = read_sources(section, section.file());
  sources.listening = listening;
  Listings listings;
  read_score(std::move(sources), context, listings, song);
  const auto as_it_is = [](const std::string& text) { return text; };
  section.read("title", segment.about.title, as_it_is);
  section.read("artist", segment.about.artist, as_it_is);
  section.read("preview", segment.about.preview,
               [](const std::string& text) { return song_time(words::parse_seconds(text)); });
  show.warnings.insert(show.warnings.end(), song.warnings.begin(), song.warnings.end());
  return segment;
}

Segment read_segment(const std::string& name, const Section& section, const ImportContext& context,
                     Show& show) {
  Segment segment = read_sound(name, section,
                               {"entry", "exit", "loop", "loop_from", "loop_to", "next", "analyze"},
                               context, show);
  if (segment.stems.empty() && !segment.score->tempo && segment.score->cues.all().empty()) {
    throw section.error("a segment needs audio, stems, a bpm or cues");
  }
  const auto place = [&](std::string_view text) {
    const SongTime time = segment.score->time_of(words::parse_place(text));
    if (time < -kSeamGrace || time > segment.length + kSeamGrace) {
      throw Error(fmt::format("this is not within the audio, which ends at {}",
                              words::format_clock(to_seconds(segment.length))));
    }
    return segment.snap(std::max(time, SongTime::zero()));
  };
  section.read("entry", segment.entry, place);
  section.read("exit", segment.exit, place);
  Region loop{segment.entry, kForever};
  section.read("loop_from", loop.start, place);
  section.read("loop_to", loop.end, place);
  if (segment.end() - segment.entry < kShortestLoop ||
      std::min(loop.end, segment.end()) - loop.start < kShortestLoop) {
    throw section.error("a segment, and its loop, must end at least 50ms after it starts");
  }
  if (segment.entry > kMaxLead) {
    throw section.need("entry").error(
        "a pre-entry can be at most 10 s; for an intro that plays once, use loop_from");
  }
  const bool has_region = section.find("loop_from") || section.find("loop_to");
  if (has_region) {
    segment.marked_loop = loop;
  } else if (section.find("entry") || section.find("exit")) {
    segment.marked_loop.reset();
  }
  if (const auto flag = section.find("loop"); flag ? flag->flag() : has_region) {
    segment.loop = usable_marked_loop(segment).value_or(loop);
  }
  return segment;
}

}  // namespace beatd
