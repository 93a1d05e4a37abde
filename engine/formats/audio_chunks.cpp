// The chunks of WAV and AIFF files. libsndfile loses labels and regions, so they are read here.
#include <fmt/core.h>

#include <bit>
#include <map>

#include "formats/bytes.hpp"
#include "formats/formats.hpp"
#include "formats/lines.hpp"

namespace beatd {
namespace {

constexpr std::uint32_t kLargestChunk = 256'000'000;

struct AudioMarker {
  std::optional<std::uint32_t> frame;  ///< Its label may come first.
  std::size_t order = 0;
  std::string name;
  std::string note;
  FrameCount length = 0;
};

class ChunkReader {
 public:
  ChunkReader(SampleRate rate, const MapOptions& options, MapFile& map)
      : rate_(rate), options_(options), map_(map) {}

  static bool wants(const std::string& id) {
    return id == "cue " || id == "list" || id == "smpl" || id == "acid" || id == "mark" ||
           id == "inst";
  }

  void read(const std::string& id, Bytes chunk, Bytes::Order order, bool aiff) {
    if (id == "cue ") {
      read_cue_points(chunk);
    } else if (id == "list" && words::lower(chunk.take_up_to(4)) == "adtl") {
      read_labels(chunk, order);
    } else if (id == "smpl") {
      read_sampler_loops(chunk);
    } else if (id == "acid") {
      read_acid(chunk);
    } else if (id == "mark" && aiff) {
      read_aiff_markers(chunk);
    } else if (id == "inst" && aiff) {
      chunk.take(8);
      for (int loop = 0; loop < 2 && !loop_markers_; ++loop) {  // Sustain, then release.
        const bool on = chunk.number(2) != 0;
        const std::pair ids{chunk.number(2), chunk.number(2)};
        loop_markers_ = on ? std::optional(ids) : std::nullopt;
      }
    }
  }

  void finish() {
    if (loop_markers_) {
      take_tagged_loop({rate_.duration(marker(loop_markers_->first).frame.value_or(0)),
                        rate_.duration(marker(loop_markers_->second).frame.value_or(0))},
                       map_);
    }
    // REAPER writes a region as a marker and a loop with one id.
    for (const auto& [id, frames] : sampler_loops_) {
      if (const auto found = markers_.find(id); found != markers_.end() &&
                                                found->second.frame == frames.first &&
                                                found->second.length == 0) {
        found->second.length = std::max<FrameCount>(0, frames.second - frames.first);
      }
    }
    std::vector<const AudioMarker*> placed;
    for (const auto& [id, each] : markers_) {
      if (each.frame) {
        placed.push_back(&each);
      }
    }
    std::ranges::sort(placed, {}, &AudioMarker::order);
    for (const AudioMarker* each : placed) {
      CueMark cue{each->name, rate_.duration(*each->frame), {}, rate_.duration(each->length)};
      if (!each->note.empty()) {
        cue.payload["note"] = each->note;
      }
      // GarageBand states the tempo in a marker.
      if (each->frame == 0 && each->name.starts_with("Tempo: ") && !map_.timing) {
        take_tempo(split_once(each->name, ':').second);
      }
      map_.add(std::move(cue));
    }
  }

 private:
  /// Unlike a tag, a chunk is written by the program that cut the audio to its bars.
  void take_tempo(std::string_view text) {
    if (const auto bpm = tagged_tempo(text, map_)) {
      map_.timing = Timing{TempoMap{*bpm}};
    }
  }

  AudioMarker& marker(std::uint32_t id) {
    check_mark_count(markers_.size());
    return markers_[id];
  }

  /// Some writers give every point the same id.
  AudioMarker& place_marker(std::uint32_t id, std::uint32_t frame) {
    AudioMarker& placed = marker(marker(id).frame ? --spare_id_ : id);
    placed.frame = frame;
    placed.order = count_++;
    return placed;
  }

  [[nodiscard]] std::string text(std::string_view bytes) const {
    return decode(bytes.substr(0, bytes.find('\0')), options_.encoding);
  }

  void read_cue_points(Bytes chunk) {
    for (std::uint32_t left = chunk.number(4); left > 0; --left) {
      const std::uint32_t id = chunk.number(4);
      const std::uint32_t position = chunk.number(4);
      chunk.take(12);
      const std::uint32_t offset = chunk.number(4);
      place_marker(id, offset != 0 ? offset : position);
    }
  }

  void read_labels(Bytes list, Bytes::Order order) {
    while (list.rest().size() >= 8) {
      const std::string kind = words::lower(list.take(4));
      const std::uint32_t size = list.number(4);
      Bytes entry(list.take(size), order);
      list.take_up_to(list.rest().starts_with('\0') ? size % 2 : 0);
      if (kind != "labl" && kind != "note" && kind != "ltxt") {
        continue;
      }
      AudioMarker& labelled = marker(entry.number(4));
      if (kind == "ltxt") {
        labelled.length = entry.number(4);
        entry.take_up_to(12);
        labelled.name = labelled.name.empty() ? text(entry.rest()) : labelled.name;
      } else {
        (kind == "labl" ? labelled.name : labelled.note) = text(entry.rest());
      }
    }
  }

  void read_sampler_loops(Bytes chunk) {
    chunk.take(28);
    const std::uint32_t count = chunk.number(4);
    chunk.take(4);
    for (std::uint32_t index = 0; index < count; ++index) {
      const std::uint32_t id = chunk.number(4);
      chunk.take(4);
      const FrameCount start = chunk.number(4);
      const FrameCount end = FrameCount{chunk.number(4)} + 1;  // The file's end is inclusive.
      chunk.take_up_to(8);
      sampler_loops_.push_back({id, {start, end}});
      if (index == 0) {
        take_tagged_loop({rate_.duration(start), rate_.duration(end)}, map_);
      }
    }
  }

  void read_acid(Bytes chunk) {
    const bool one_shot = (chunk.number(4) & 1) != 0;  // Its tempo means nothing.
    chunk.take(12);
    const std::uint32_t note_value = chunk.number(2);
    const std::uint32_t notes = chunk.number(2);
    const auto bpm = std::bit_cast<float>(chunk.number(4));
    if (one_shot) {
      return;
    }
    take_tempo(fmt::format("{}", bpm));
    if (map_.timing && notes >= 1 && notes <= 32 && (note_value == 4 || note_value == 8)) {
      map_.timing->meters = MeterMap{Meter(static_cast<int>(notes), static_cast<int>(note_value))};
    }
  }

  void read_aiff_markers(Bytes chunk) {
    for (std::uint32_t left = chunk.number(2); left > 0; --left) {
      const std::uint32_t id = chunk.number(2);
      AudioMarker& placed = place_marker(id, chunk.number(4));
      const std::uint32_t size = chunk.number(1);
      placed.name = text(chunk.take(size));
      chunk.take_up_to((size + 1) % 2);
    }
  }

  SampleRate rate_;
  const MapOptions& options_;
  MapFile& map_;
  std::map<std::uint32_t, AudioMarker> markers_;
  std::vector<std::pair<std::uint32_t, std::pair<FrameCount, FrameCount>>> sampler_loops_;
  std::optional<std::pair<std::uint32_t, std::uint32_t>> loop_markers_;
  std::uint32_t spare_id_ = UINT32_MAX;
  std::size_t count_ = 0;
};

/// Fewer at the end of the file.
std::string read_some(std::istream& file, std::streamoff at, std::streamoff count,
                      std::streamoff file_size) {
  std::string bytes(static_cast<std::size_t>(std::clamp<std::streamoff>(file_size - at, 0, count)),
                    '\0');
  file.seekg(at).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

}  // namespace

MapFile read_audio_chunks(std::istream& file, SampleRate rate, const MapOptions& options) {
  MapFile map{.format = "audio file"};
  const std::streamoff end = file.seekg(0, std::ios::end).tellg();
  const std::string kind = read_some(file, 0, 4, end);
  if (kind != "RIFF" && kind != "RF64" && kind != "BW64" && kind != "RIFX" && kind != "FORM") {
    return map;
  }
  const auto order = kind == "FORM" || kind == "RIFX" ? Bytes::Order::big : Bytes::Order::little;
  ChunkReader reader(rate, options, map);
  std::streamoff long_data = 0;  // RF64 states the size of the audio in a chunk of its own.
  constexpr int kMostChunks = 10'000;
  std::streamoff at = 12;
  for (int chunks = 0; at + 8 <= end && chunks < kMostChunks; ++chunks) {
    const std::string header = read_some(file, at, 24, end);
    Bytes fields(header, order);
    const std::string id = words::lower(fields.take(4));
    const std::uint32_t size = fields.number(4);
    try {
      if (id == "ds64") {
        fields.take(8);
        long_data = fields.number(4);
        long_data += std::streamoff{fields.number(4) & 0xFFFF} << 32;
      } else if (ChunkReader::wants(id)) {
        if (size > kLargestChunk) {
          throw Error("it is larger than the limit of 256 MB");
        }
        reader.read(id, Bytes(read_some(file, at + 8, size, end), order), order, kind == "FORM");
      }
    } catch (const Error& error) {
      map.warn(fmt::format("its '{}' chunk was not read whole: {}", words::trim(id), error.what()));
    }
    const std::streamoff length = id == "data" && size == UINT32_MAX ? long_data : size;
    at += 8 + length;
    // A chunk of odd size is padded with a zero, though not by every writer.
    at += length % 2 == 1 && read_some(file, at, 1, end) <= " " ? 1 : 0;
  }
  try {
    reader.finish();
  } catch (const Error& error) {
    map.warn(fmt::format("its markers were not all read: {}", error.what()));
  }
  return map;
}

}  // namespace beatd
