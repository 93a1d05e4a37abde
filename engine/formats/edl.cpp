// The markers in an edit decision list, as DaVinci Resolve writes them and as Avid's `* LOC:`
// lines.
#include <fmt/core.h>

#include "formats/formats.hpp"
#include "formats/lines.hpp"

namespace beatd {
namespace {

class EdlReader {
 public:
  explicit EdlReader(const MapOptions& options)
      : options_(options), scale_{.fps = options.scale.fps} {}

  void read(std::string_view line, std::size_t number) {
    const std::string lower = words::lower(line);
    auto cells = words::split(line, ' ');
    std::erase(cells, "");
    if (lower.starts_with("fcm:") && scale_.fps) {
      scale_.fps->drop = options_.scale.fps->drop || !lower.contains("non");
    } else if (cells.size() > 5 && is_timecode(cells[cells.size() - 2]) &&
               is_timecode(cells.back())) {
      record_in_ = cells[cells.size() - 2];
      record_line_ = number;
      note_.clear();
    } else if (const auto name = lower.find("|m:"); name != std::string::npos) {
      read_marker(line, lower, name, number);
    } else if (cells.size() > 3 && cells[0] == "*" && words::lower(cells[1]) == "loc:") {
      const auto rest = static_cast<std::size_t>(cells[3].end() - line.begin());
      map_.add(CueMark{.name = std::string(words::trim(line.substr(rest))),
                       .at = time_of(cells[2]),
                       .payload = {{"Color", std::string(cells[3])}},
                       .line = number});
    } else if (!line.starts_with('*')) {
      note_.append(line) += '\n';
    }
  }

  MapFile finish() {
    if (map_.cues.empty()) {
      throw Error("this EDL has cuts but no markers; in Resolve, export Timeline Markers to EDL");
    }
    finish_resolve_markers(options_, map_);
    return std::move(map_);
  }

 private:
  [[nodiscard]] SongTime time_of(std::string_view timecode) const {
    return parse_clock_cell(timecode, scale_) -
           (options_.start.empty() ? SongTime{} : parse_clock_cell(options_.start, scale_));
  }

  /// `note |C:ResolveColorBlue |M:name |D:frames`, below its edit.
  void read_marker(std::string_view line, std::string_view lower, std::size_t name,
                   std::size_t number) {
    constexpr std::string_view kColour = "|c:resolvecolor";
    if (record_in_.empty()) {
      throw Error("this marker has no line of timecodes above it");
    }
    const std::size_t length = lower.rfind("|d:") > name ? lower.rfind("|d:") : std::string::npos;
    CueMark cue{.name = std::string(words::trim(line.substr(0, length).substr(name + 3))),
                .at = at_line(record_line_, [&] { return time_of(record_in_); }),
                .line = number};
    if (length != std::string::npos) {
      cue.duration =
          parse_clock_cell(line.substr(length + 3), {.unit = TimeUnit::frames, .fps = scale_.fps});
    }
    const std::size_t colour = std::min(lower.find(kColour), name);
    if (colour < name) {
      cue.payload["Color"] = words::trim(line.substr(0, name).substr(colour + kColour.size()));
    }
    note_.append(line.substr(0, colour));
    if (!words::trim(note_).empty()) {
      cue.payload["Notes"] = words::trim(note_);
    }
    note_.clear();
    map_.add(std::move(cue));
  }

  const MapOptions& options_;
  TimeScale scale_;
  MapFile map_{.format = "DaVinci Resolve marker EDL"};
  std::string_view record_in_;
  std::size_t record_line_ = 0;
  std::string note_;
};

}  // namespace

void finish_resolve_markers(const MapOptions& options, MapFile& map) {
  constexpr SongTime kUsualStart = std::chrono::hours{1};
  const double frame = options.scale.fps ? 1 / options.scale.fps->per_second() : 0;
  SongTime first = kForever;
  for (CueMark& cue : map.cues) {
    const auto* start = std::get_if<SongTime>(&cue.at);
    const auto* end = cue.end ? std::get_if<SongTime>(&*cue.end) : nullptr;
    if (start == nullptr) {
      continue;
    }
    first = std::min(first, *start);
    if (std::abs(to_seconds(end != nullptr ? *end - *start : cue.duration) - frame) < frame / 2) {
      cue.end.reset();
      cue.duration = {};
    }
  }
  if (options.start.empty() && first >= kUsualStart && first < kForever) {
    const std::string doubt = fmt::format(
        "its first marker is at {}; say where the timeline starts, as in --map-start 01:00:00:00",
        words::format_clock(to_seconds(first)));
    if (first >= options.song_length) {
      throw Error(doubt);
    }
    map.warn(doubt);
  }
}

MapFile read_edl(std::string_view text, const MapOptions& options) {
  EdlReader reader(options);
  for_each_line(text,
                [&](std::string_view line, std::size_t number) { reader.read(line, number); });
  return reader.finish();
}

}  // namespace beatd
