#include "cli/export.hpp"

#include <fmt/format.h>

#include <fstream>
#include <set>
#include <sstream>

#include "cli/report.hpp"
#include "formats/lines.hpp"
#include "input/files.hpp"
#include "input/toml.hpp"

namespace beatd::cli {
namespace {

std::string toml_text(const std::string& text) {
  const toml::value<std::string> value(text);
  std::ostringstream out;
  // Written as it is, the sign for a lost letter would pass for a fault of this file.
  const bool garbled = text.contains(kUndecodable);
  out << toml::toml_formatter{
      value, garbled ? toml::format_flags::none : toml::format_flags::allow_unicode_strings};
  return out.str();
}

std::string toml_key(const std::string& key) {
  const auto bare = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  return !key.empty() && std::ranges::all_of(key, bare) ? key : toml_text(key);
}

/// To the nanosecond, which keeps a loop point on its sample.
std::string toml_time(double seconds) {
  std::string digits = fmt::format("{:.9f}", seconds);
  digits.erase(digits.find_last_not_of('0') + 1);
  return fmt::format("\"{}s\"",
                     digits.ends_with('.') ? digits.substr(0, digits.size() - 1) : digits);
}

std::string toml_place(const MeterMap& meters, Quarters quarter) {
  const BeatPlace place = meters.place_at(quarter);
  if (std::abs(meters.beat_start(place.beat_index) - quarter) > 1e-9) {
    return fmt::format("\"quarter {}\"", quarter.count);
  }
  return place.beat_in_bar == 1 ? fmt::format("\"bar {}\"", place.bar)
                                : fmt::format("\"bar {} beat {}\"", place.bar, place.beat_in_bar);
}

std::string toml_list(std::string_view key, const std::vector<std::string>& entries) {
  return entries.empty()
             ? ""
             : fmt::format("{} = [\n  {{ {} }},\n]\n", key, fmt::join(entries, " },\n  { "));
}

/// Each place is named in the meters that the reader will know by then.
std::string tempo_text(const Score& score) {
  const auto& tempos = score.tempo->sections();
  const auto& meters = score.meters.sections();
  const bool plain_start = tempos.front().quarter == Quarters{};
  std::string text = plain_start
                         ? fmt::format("bpm = {}\nfirst_downbeat = {}\n", tempos.front().bpm,
                                       toml_time(tempos.front().seconds))
                         : "";
  text += fmt::format("meter = \"{}\"\n", meters.front().meter.name());

  MeterMap known(meters.front().meter);
  std::vector<std::string> changes;
  auto tempo = tempos.begin() + (plain_start ? 1 : 0);
  for (auto meter = meters.begin() + 1; tempo != tempos.end() || meter != meters.end();) {
    if (meter != meters.end() && (tempo == tempos.end() || meter->quarter <= tempo->quarter)) {
      changes.push_back(fmt::format("at = {}, meter = \"{}\"", toml_place(known, meter->quarter),
                                    meter->meter.name()));
      known.change(meter->quarter, meter->meter);
      ++meter;
      continue;
    }
    const bool jumps = tempo == tempos.begin() || std::abs(gap_before(*tempo, tempo[-1])) > 1e-8;
    changes.push_back(fmt::format("at = {}, bpm = {}{}", toml_place(known, tempo->quarter),
                                  tempo->bpm,
                                  jumps                  ? ", time = " + toml_time(tempo->seconds)
                                  : tempo[-1].slope != 0 ? ", ramp = true"
                                                         : ""));
    ++tempo;
  }
  return text + toml_list("changes", changes);
}

std::string cues_text(const CueList& cues) {
  std::vector<std::string> entries;
  for (const Cue& cue : cues.all()) {
    std::string& entry = entries.emplace_back(
        fmt::format("name = {}, at = {}", toml_text(cue.name), toml_time(to_seconds(cue.time))));
    if (cue.duration > SongTime::zero()) {
      entry += ", end = " + toml_time(to_seconds(cue.end()));
    }
    for (const auto& [key, value] : cue.payload) {
      entry += fmt::format(", payload.{} = {}", toml_key(key), toml_text(value));
    }
  }
  return toml_list("cues", entries);
}

std::string segment_text(const Song& song, const v1::Load& settings,
                         const std::filesystem::path& folder) {
  const Segment& segment = song.segment;
  std::string text;
  for (const StemFile& file : song.files) {
    const auto path =
        std::filesystem::proximate(std::filesystem::absolute(file.path).parent_path(), folder) /
        file.path.filename();
    text += fmt::format("{} = {}\n", file.name.empty() ? "audio" : "stems." + file.name,
                        toml_text(as_utf8(path.lexically_normal().generic_string())));
  }
  if (!song.files.empty()) {
    text += "ignore_tags = true  # What the audio carries is written out here.\n";
  }
  const About& about = segment.about;
  text += about.title.empty() ? "" : fmt::format("title = {}\n", toml_text(about.title));
  text += about.artist.empty() ? "" : fmt::format("artist = {}\n", toml_text(about.artist));
  text += about.preview ? fmt::format("preview = {}\n", toml_time(to_seconds(*about.preview))) : "";
  const auto marked = usable_marked_loop(segment);
  if (marked || segment.loop) {
    text += fmt::format("loop = {}\n", segment.loop.has_value());
  }
  if (marked) {
    text += fmt::format("loop_from = {}\n", toml_time(to_seconds(marked->start)));
    text += marked->end < kForever
                ? fmt::format("loop_to = {}\n", toml_time(to_seconds(marked->end)))
                : "";
  }
  if (segment.score->tempo) {
    text += tempo_text(*segment.score);
  } else if (settings.map_options().no_analysis()) {
    text += "analyze = false\n";
  } else {
    // It will be listened to, with these hints.
    text +=
        settings.meter().empty() ? "" : fmt::format("meter = {}\n", toml_text(settings.meter()));
    text += settings.has_first_downbeat_seconds()
                ? fmt::format("first_downbeat = {}\n", toml_time(settings.first_downbeat_seconds()))
                : "";
  }
  return text + cues_text(segment.score->cues);
}

std::string playlist_text(const Playlist& playlist, const Rule& rule) {
  std::string text = fmt::format("\n[playlists.{}]\nitems = [\n", toml_key(playlist.name));
  for (const Playlist::Item& item : playlist.items) {
    text += fmt::format("  {},\n", toml_text(item.name));
  }
  return text + fmt::format(
                    "]\norder = \"{}\"\nloop = {}\nwait = {}\n\n[[transitions]]\nleave = "
                    "\"now\"\nfade_out = {}\n",
                    playlist.order == Playlist::Order::shuffle ? "shuffle" : "sequence",
                    playlist.loop, toml_time(to_seconds(playlist.wait)),
                    toml_time(to_seconds(rule.fade_out.time)));
}

}  // namespace

void write_new_file(const std::string& path, const std::string& text) {
  if (path == "-") {
    fmt::print("{}", text);
  } else if (std::error_code ignored; std::filesystem::exists(path, ignored)) {
    throw file_error(path, "it exists already; remove it, or choose another name");
  } else if (!(std::ofstream(path, std::ios::binary) << text << std::flush)) {
    throw file_error(path, "it cannot be written");
  }
}

std::string tempo_table(const Score& score) {
  std::map<Quarters, std::pair<std::string, std::string>> rows;
  for (const TempoSection& section : score.tempo->sections()) {
    if (section.quarter >= Quarters{}) {
      rows[section.quarter].first = fmt::format("{:.10g}", section.bpm);
    }
  }
  for (const MeterSection& section : score.meters.sections()) {
    rows[section.quarter].second = section.meter.name();
  }
  std::string text = "time,bpm,meter\n";
  for (const auto& [quarter, row] : rows) {
    text += fmt::format("{:.6f},{},{}\n", to_seconds(score.tempo->time_of(quarter)), row.first,
                        row.second);
  }
  return text;
}

std::string show_text(const Show& show, const std::vector<Song>& songs, const v1::Load& settings,
                      const std::filesystem::path& folder) {
  std::string text = "version = 1\n";
  for (const auto& [name, playlist] : show.playlists) {
    text +=
        fmt::format("start = {}\n{}", toml_text(name), playlist_text(*playlist, show.rules.back()));
  }
  std::string other_names;
  for (const auto& [name, target] : show.states) {
    other_names +=
        name == target ? "" : fmt::format("{} = {}\n", toml_key(name), toml_text(target));
  }
  text += other_names.empty() ? "" : "\n[states]\n" + other_names;
  for (const Song& song : songs) {
    text += fmt::format("\n[segments.{}]\n{}", toml_key(song.segment.name.text()),
                        segment_text(song, settings, folder));
  }
  return text;
}

std::string labels_text(const Segment& segment, std::optional<double> until) {
  const Score& score = *segment.score;
  std::string text;
  const auto add = [&](SongTime start, SongTime end, std::string label) {
    std::ranges::replace_if(label, [](unsigned char c) { return c < ' '; }, ' ');
    text += fmt::format("{:.6f}\t{:.6f}\t{}\n", to_seconds(start), to_seconds(end), label);
  };
  for (const Cue& cue : score.cues.all()) {
    add(cue.time, cue.end(), cue.name);
  }
  if (text.empty() && score.tempo) {
    for (const GridPoint& beat : grid_points(score, Grid::beat(), listed_part(segment, until))) {
      const BeatPlace place = score.meters.place_at(score.meters.beat_start(beat.index));
      add(beat.time, beat.time, fmt::format("{}.{}", place.bar, place.beat_in_bar));
    }
  }
  return text;
}

}  // namespace beatd::cli
