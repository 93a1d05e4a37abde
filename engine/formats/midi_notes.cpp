#include "formats/midi_notes.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "beatd/words/text.hpp"
#include "formats/chart_notes.hpp"

namespace beatd {
namespace {

void add_track_notes(const std::vector<MidiTrack>& tracks, const PlaceOfTick& place,
                     const MapOptions& options, MapFile& map) {
  std::set<std::string> wanted;
  std::ranges::transform(options.note_tracks, std::inserter(wanted, wanted.end()), words::lower);
  std::set<std::string> unmatched = wanted;
  const auto chosen = [&](const std::string& word) {
    unmatched.erase(word);
    return wanted.contains(word);
  };
  for (std::size_t index = 0; index < tracks.size(); ++index) {
    const MidiTrack& track = tracks[index];
    if (track.notes.empty()) {
      continue;
    }
    const std::string number = std::to_string(index + 1);
    map.note_tracks.push_back(fmt::format("{} '{}'", number, track.name));
    const std::array ways{chosen("all"), chosen(number), chosen(words::lower(track.name))};
    const bool whole_track = std::ranges::count(ways, true) > 0;
    for (const MidiNote& note : wanted.empty() ? std::span<const MidiNote>{} : track.notes) {
      if (chosen(fmt::format("ch{}", note.channel)) || whole_track) {
        map.add(CueMark{
            .name = fmt::format("note/{}/{}", track.name.empty() ? number : track.name, note.pitch),
            .at = place(note.tick),
            .end = place(note.end),
            .payload = {{"pitch", std::to_string(note.pitch)},
                        {"velocity", std::to_string(note.velocity)},
                        {"channel", std::to_string(note.channel)}}});
      }
    }
  }
  if (!unmatched.empty()) {
    throw Error(fmt::format("--notes '{}' matches no notes; the tracks with notes are: {}",
                            words::printable(*unmatched.begin()),
                            words::printable(fmt::format("{}", fmt::join(map.note_tracks, ", ")))));
  }
  map.has_notes = !wanted.empty();
}

/// One difficulty of one instrument: neighbouring pitches in a track.
struct GameLanes {
  const MidiTrack* track;
  unsigned lowest;
  unsigned count;

  [[nodiscard]] bool has(const MidiNote& note) const {
    constexpr unsigned kSecondKick = 95;  // Just below the lanes of expert drums.
    return (note.pitch >= lowest && note.pitch < lowest + count) ||
           (count == 6 && note.pitch == kSecondKick && lowest == kSecondKick + 1);
  }
};

struct GameParts {
  std::vector<Difficulty> difficulties;
  std::vector<GameLanes> lanes;  ///< For each of those.

  void add(const MidiTrack& track, const std::string& part) {
    for (const auto& [level, lowest] :
         {std::pair{"Easy", 60U}, {"Medium", 72U}, {"Hard", 84U}, {"Expert", 96U}}) {
      const GameLanes range{&track, lowest, part == "Drums" ? 6U : 5U};
      if (std::ranges::any_of(track.notes, [&](const MidiNote& note) { return range.has(note); })) {
        difficulties.push_back({part, level});
        lanes.push_back(range);
      }
    }
  }
};

/// The parts have the names that they have in a .chart file.
GameParts game_parts(const std::vector<MidiTrack>& tracks, const MapOptions& options) {
  static const std::map<std::string, std::string> names{
      {"part guitar", "Single"},       {"t1 gems", "Single"},
      {"part bass", "DoubleBass"},     {"part guitar coop", "DoubleGuitar"},
      {"part rhythm", "DoubleRhythm"}, {"part drums", "Drums"},
      {"part keys", "Keyboard"}};
  GameParts parts;
  for (const MidiTrack& track : tracks) {
    if (const auto name = names.find(words::lower(track.name)); name != names.end()) {
      parts.add(track, name->second);
    }
  }
  // Frets on Fire names no track, so only the file's name or the user says that it is a chart.
  if (parts.lanes.empty() && (options.file_name == "notes.mid" || !options.difficulty.empty())) {
    for (const MidiTrack& track : tracks) {
      parts.add(track, "Single");
    }
  }
  return parts;
}

void add_game_notes(const GameLanes& lanes, const PlaceOfTick& place, MapFile& map) {
  // Every MIDI note has a length, and the games take a short one for none.
  constexpr double kLongestTap = 1.0 / 3 + 1e-9;  // Quarter notes.
  for (const MidiNote& note : lanes.track->notes) {
    const MarkPlace length = place(note.end - note.tick);
    const auto* quarters = std::get_if<Quarters>(&length);
    const bool held = quarters != nullptr && quarters->count > kLongestTap;
    if (lanes.has(note)) {
      map.add(note_cue(static_cast<int>(std::max(note.pitch, lanes.lowest) - lanes.lowest),
                       held ? "hold" : "tap", place(note.tick),
                       place(held ? note.end : note.tick)));
    }
  }
}

}  // namespace

void add_midi_notes(const std::vector<MidiTrack>& tracks, const PlaceOfTick& place,
                    const MapOptions& options, MapFile& map) {
  const GameParts parts = game_parts(tracks, options);
  if (const auto chosen = choose_difficulty(
          parts.difficulties, "Single", options.difficulty.empty() ? MapOptions{} : options, map)) {
    add_game_notes(parts.lanes[*chosen], place, map);
  } else {
    add_track_notes(tracks, place, options, map);
  }
}

}  // namespace beatd
