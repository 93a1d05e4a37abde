#include "import/map_reading.hpp"

#include <fmt/core.h>
#include <taglib/fileref.h>
#include <taglib/opusproperties.h>
#include <taglib/tfilestream.h>
#include <taglib/tpropertymap.h>

#include <fstream>

#include "beatd/words/text.hpp"
#include "formats/formats.hpp"
#include "formats/lines.hpp"
#include "import/file_names.hpp"
#include "input/files.hpp"
#include "media/decoder.hpp"

namespace beatd {
namespace {

std::optional<std::string> tag_text(const TagLib::PropertyMap& tags,
                                    std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (const auto tag = tags.find(key); tag != tags.end() && !tag->second.isEmpty()) {
      return tag->second.front().to8Bit(true);
    }
  }
  return std::nullopt;
}

/// Loop tags count frames, or are times such as 0:12.5.
std::optional<Region> tagged_loop(const TagLib::PropertyMap& tags, SampleRate rate) {
  const auto time = [&](const std::optional<std::string>& text) {
    return parse_clock_cell(words::trim(*text), {.unit = TimeUnit::samples, .rate = rate});
  };
  const auto start = tag_text(tags, {"LOOPSTART", "LOOP_START", "LOOP-START", "LOOPPOINT"});
  const auto length = tag_text(tags, {"LOOPLENGTH", "LOOP_LENGTH", "LOOP-LENGTH"});
  const auto end = tag_text(tags, {"LOOPEND", "LOOP_END", "LOOP-END"});
  if (!start && !length && !end) {
    return std::nullopt;
  }
  Region loop{start ? time(start) : SongTime{}, kForever};
  if (length && time(length) != SongTime::zero()) {
    loop.end = loop.start + time(length);
  } else if (end && time(end) != SongTime::zero()) {
    loop.end = time(end);
  }
  return loop;
}

/// Opus is always 48 kHz, but its encoder copies the tags of a source at another rate. Nothing in
/// the file tells those from tags that were added later.
std::optional<Region> opus_loop(const TagLib::PropertyMap& tags, int source_hertz,
                                const MapOptions& options, MapFile& map) {
  constexpr SampleRate kOpusRate{48'000};
  const auto own = tagged_loop(tags, options.scale.rate.value_or(kOpusRate));
  if (!own || options.scale.rate || source_hertz < 1000) {
    return own;
  }
  const Region copied = tagged_loop(tags, {source_hertz}).value();
  const SongTime last = copied.end < kForever ? copied.end : copied.start;
  const bool fits = last - std::chrono::milliseconds{1} <= options.song_length;
  if (copied != own) {
    map.warn(fmt::format(
        "its loop tags were taken as samples at {} Hz; if they are at {} Hz, give --map-rate {}",
        fits ? source_hertz : kOpusRate.hertz, fits ? kOpusRate.hertz : source_hertz,
        fits ? kOpusRate.hertz : source_hertz));
  }
  return fits ? copied : own;
}

void read_comment_tags(SampleRate rate, const MapOptions& options, MapFile& map) {
  TagLib::FileStream stream(map.path.c_str(), true);
  const bool is_ogg = stream.readBlock(4) == "OggS";
  stream.seek(0);  // A WAV file is read from wherever the stream stands.
  const TagLib::FileRef file(&stream, is_ogg, TagLib::AudioProperties::Fast);
  if (file.isNull()) {
    return;
  }
  const TagLib::PropertyMap tags = file.file()->properties();
  if (const auto bpm = tag_text(tags, {"BPM", "TEMPO"}); bpm && !map.timing) {
    map.tagged_bpm = tagged_tempo(*bpm, map);
  }
  try {
    const auto* opus = dynamic_cast<const TagLib::Ogg::Opus::Properties*>(file.audioProperties());
    const auto loop = opus != nullptr ? opus_loop(tags, opus->inputSampleRate(), options, map)
                                      : tagged_loop(tags, rate);
    if (loop && !map.loop) {
      take_tagged_loop(*loop, map);
    }
  } catch (const Error& error) {
    map.warn(fmt::format("its loop tags were ignored: {}", error.what()));
  }
}

void warn_of_garbled_names(MapFile& map) {
  const auto garbled = std::ranges::find_if(
      map.cues, [](const CueMark& cue) { return cue.name.contains(kUndecodable); });
  if (garbled != map.cues.end()) {
    map.warn(fmt::format("'{}' has letters that could not be decoded; name the encoding, as in "
                         "--encoding macintosh or --encoding windows-1252",
                         words::printable(garbled->name)),
             garbled->line);
  }
}

}  // namespace

MapOptions map_options(const v1::MapOptions& given) {
  MapOptions options{.start = given.start(),
                     .encoding = given.encoding(),
                     .note_tracks = {given.notes().begin(), given.notes().end()},
                     .difficulty = given.difficulty(),
                     .time_column = given.time_column()};
  check_encoding(options.encoding);
  if (!given.fps().empty()) {
    options.scale.fps = parse_frame_rate(given.fps());
  }
  if (!given.time_unit().empty()) {
    options.scale.unit = parse_time_unit(given.time_unit());
  }
  if (!given.rate().empty()) {
    const double hertz = words::to_number(given.rate()).value_or(0);
    if (hertz < 1000 || hertz > 768'000 || hertz != std::floor(hertz)) {
      throw Error("--map-rate must be a whole number from 1000 to 768000");
    }
    options.scale.rate = SampleRate{static_cast<int>(hertz)};
  }
  if (!options.start.empty() && !is_timecode(options.start)) {
    words::parse_seconds(options.start);
  }
  return options;
}

bool is_audio(const std::filesystem::path& path) {
  return begins_like_media(path) || kind_by_name(path) == FileKind::audio ||
         kind_by_name(path) == FileKind::video;
}

MapFile read_tags(const std::filesystem::path& path, SampleRate rate, const MapOptions& options) {
  std::ifstream file(path, std::ios::binary);
  MapFile map = read_audio_chunks(file, rate, options);
  map.path = path;
  read_comment_tags(rate, options, map);
  warn_of_garbled_names(map);
  return map;
}

MapFile read_map(const std::filesystem::path& path, MapOptions options) {
  if (is_audio(path)) {
    MapFile map = read_tags(path, open_decoder(path)->format().rate, options);
    if (map.cues.empty() && !map.timing && !map.tagged_bpm && !map.loop) {
      throw file_error(path, "it is audio that carries no markers, loop or tempo, so it is no map");
    }
    return map;
  }
  const std::string bytes = read_bytes(path);
  options.file_name = words::lower(path.filename().string());
  try {
    MapFile map = read_map_bytes(bytes, options);
    map.path = path;
    warn_of_garbled_names(map);
    return map;
  } catch (const LineError& error) {
    throw file_error(path, error.what(), error.line);
  } catch (const Error& error) {
    throw file_error(path, error.what());
  }
}

}  // namespace beatd
