#include <fmt/core.h>

#include "conductor/order.hpp"
#include "import/score_builder.hpp"
#include "import/show_file.hpp"

namespace beatd {
namespace {

CueMark read_cue(const Section& section) {
  section.allow({"name", "at", "end", "duration", "payload"});
  CueMark cue{.name = section.need("name").text(),
              .at = section.need("at").as(wire::parse_place),
              .line = section.line()};
  section.read("end", cue.end, wire::parse_place);
  section.read("duration", cue.duration, parse_length);
  for (const auto& [key, value] : section.entries("payload")) {
    cue.payload[key] = value.text();
  }
  return cue;
}

Score read_score(const Section& section, const std::filesystem::path& file) {
  TempoOptions options;
  section.read("bpm", options.bpm, wire::parse_bpm);
  section.read("meter", options.meter, wire::parse_meter);
  section.read("first_downbeat", options.first_downbeat, wire::parse_seconds);
  std::vector<MapFile> maps;
  for (const Section& map : section.items("map")) {
    maps.push_back(map.as([&](auto& /*text*/) { return read_map(map.path()); }));
  }
  MapFile& own = maps.emplace_back(MapFile{file});
  for (const Section& cue : section.items("cues")) {
    own.cues.push_back(read_cue(cue));
  }
  // An entry that is given as a time is where bar 1 starts, unless something else says.
  if (const auto entry = section.find("entry"); entry && options.bpm && !options.first_downbeat) {
    if (const Place place = entry->as(wire::parse_place); std::holds_alternative<SongTime>(place)) {
      options.first_downbeat = to_seconds(std::get<SongTime>(place));
    }
  }
  return build_score(options, std::move(maps));
}

}  // namespace

SongTime parse_length(std::string_view text) {
  const double seconds = wire::parse_seconds(text);
  return seconds >= 0 ? song_time(seconds) : throw Error("this time cannot be negative");
}

Segment read_sound(const std::string& name, const Section& section,
                   const std::filesystem::path& file, Decoding decoding) {
  if (name.empty() || name.size() > 256 || name.find('*') != std::string::npos) {
    throw section.error("a name must be 1 to 256 bytes long, with no *");
  }
  Segment segment{name, std::make_shared<const Score>(read_score(section, file))};
  auto stems = section.entries("stems");
  if (const auto audio = section.find("audio")) {
    stems.emplace_back("", *audio);
  }
  for (const auto& entry : stems) {
    const Section& stem = entry.second;
    const auto audio =
        stem.as([&](auto& /*text*/) { return LazyAudio::open(stem.path(), decoding); });
    segment.length =
        segment.stems.empty() ? audio->length() : std::max(segment.length, audio->length());
    segment.stems.push_back({entry.first, audio});
  }
  return segment;
}

Segment read_segment(const std::string& name, const Section& section,
                     const std::filesystem::path& file, Decoding decoding) {
  section.allow({"audio", "stems", "bpm", "meter", "first_downbeat", "map", "cues", "entry", "exit",
                 "loop", "loop_from", "loop_to"});
  Segment segment = read_sound(name, section, file, decoding);
  if (segment.stems.empty() && !segment.score->tempo) {
    throw section.error("a segment needs audio, stems or a bpm");
  }
  const auto place = [&](std::string_view text) {
    const SongTime time = segment.score->time_of(wire::parse_place(text));
    if (time < -kSeamGrace || time > segment.length + kSeamGrace) {
      throw Error(fmt::format("this is not within the audio, which ends at {}",
                              wire::format_clock(to_seconds(segment.length))));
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
  if (const auto flag = section.find("loop");
      flag ? flag->flag() : section.find("loop_from") || section.find("loop_to")) {
    segment.loop = loop;
  }
  return segment;
}

}  // namespace beatd
