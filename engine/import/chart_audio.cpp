#include "import/chart_audio.hpp"

#include <fmt/core.h>

#include "formats/lines.hpp"
#include "formats/markup.hpp"
#include "input/files.hpp"
#include "media/decoder.hpp"

namespace beatd {
namespace {

/// The audio of that stem beside a file, or else the video.
std::optional<std::filesystem::path> song_named(const std::string& stem,
                                                const std::filesystem::path& file,
                                                Listings& listings) {
  const Listings::Files& files = listings.beside(file);
  for (const FileKind kind : {FileKind::audio, FileKind::video}) {
    for (auto each = files.lower_bound(stem + '.');
         each != files.end() && each->first.starts_with(stem + '.'); ++each) {
      if (kind_by_name(each->second) == kind && lower_stem(each->second) == stem) {
        return each->second;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<StemFile> find_audio_of(const MapFile& chart, Listings& listings) {
  std::vector<StemFile> stems;
  for (const char* stem : {"song", "guitar", "rhythm", "bass", "keys", "drums", "drums_1",
                           "drums_2", "drums_3", "drums_4", "vocals", "vocals_1", "vocals_2"}) {
    if (const auto path = lower_stem(chart.path) == "notes" ? song_named(stem, chart.path, listings)
                                                            : std::nullopt) {
      stems.push_back({stem, *path});
    }
  }
  if (!stems.empty()) {
    stems.front().name = stems.size() > 1 ? stems.front().name : "";
    return stems;
  }
  // The chart may name a folder on its maker's machine, or a file that has been converted since.
  const std::filesystem::path named = path_from(chart.path, chart.audio);
  for (const auto& place : {named, chart.path.parent_path() / named.filename()}) {
    const auto file = named.has_filename() ? listings.find(place) : std::nullopt;
    if (const auto path =
            file.or_else([&] { return song_named(lower_stem(named), place, listings); })) {
      return {{"", *path}};
    }
  }
  if (const auto namesake = song_named(lower_stem(chart.path), chart.path, listings)) {
    return {{"", *namesake}};
  }
  return {};
}

std::string missing_audio_of(const MapFile& chart) {
  Confinement::check(path_from(chart.path, chart.audio));
  return chart.audio.empty() ? "it is not audio, and no song of its name is beside it"
                             : "its song '" + words::printable(chart.audio) + "' is missing";
}

void apply_song_ini(MapFile& chart, const std::string& encoding, Listings& listings) {
  const auto ini = chart.timing && lower_stem(chart.path) == "notes"
                       ? listings.find(chart.path.parent_path() / "song.ini")
                       : std::nullopt;
  if (!ini) {
    return;
  }
  try {
    for_each_line(
        with_lf_line_ends(decode(read_bytes(*ini), encoding)), [&](std::string_view line, auto) {
          const auto [name, value] = split_once(line, '=');
          const std::string key = value.empty() ? "" : words::lower(name);
          if (key == "delay" && value != "0") {
            chart.timing->tempo.start_at(need_number(value, "in milliseconds") / 1000);
          } else if (key == "name" || key == "artist") {
            (key == "name" ? chart.about.title : chart.about.artist) = without_markup(value);
          } else if (const auto start = words::to_number(value);
                     key == "preview_start_time" && start >= 0 && start < 1e9) {
            chart.about.preview = song_time(*start / 1000);
          }
        });
  } catch (const LineError& error) {
    throw file_error(*ini, error.what(), error.line);
  }
}

void apply_mp3_delay(MapFile& chart, const std::filesystem::path& audio) {
  if (chart.made_for == Mp3Player::beatd) {
    return;
  }
  const AudioFormat format = open_decoder(audio)->format();
  const Mp3Start start = format.mp3.value_or(Mp3Start{});
  // StepMania cuts no delay, and plays the header's frame as silence. osu! cuts a stated delay.
  const FrameCount kept = chart.made_for == Mp3Player::stepmania ? start.delay + start.info_frame
                          : start.is_stated                      ? 0
                                                                 : start.delay;
  if (kept > 0) {
    const double seconds = to_seconds(format.rate.duration(kept));
    chart.delay(-seconds);
    chart.reading = fmt::format(
        "{:.1f}ms earlier than written, for the silence that its game plays "
        "before an MP3",
        1000 * seconds);
  }
}

}  // namespace beatd
