// Standard MIDI files.
#include <fmt/core.h>

#include <deque>
#include <map>

#include "beatd/words/text.hpp"
#include "formats/bytes.hpp"
#include "formats/formats.hpp"
#include "formats/lines.hpp"
#include "formats/meter_changes.hpp"
#include "formats/midi_notes.hpp"
#include "formats/timeline.hpp"

namespace beatd {
namespace {

/// Places are in ticks.
struct MidiSong {
  std::vector<TimingEvent> tempos;
  std::vector<MeterChange> meters;
  std::vector<std::pair<double, std::string>> markers;
  std::vector<MidiTrack> tracks;
  std::size_t events = 0;  ///< Of the kinds that are kept.
};

std::uint32_t variable_number(Bytes& bytes) {
  std::uint32_t value = 0;
  for (int count = 0; count < 4; ++count) {
    const std::uint32_t byte = bytes.number(1);
    value = value << 7 | (byte & 0x7F);
    if (byte < 0x80) {
      return value;
    }
  }
  throw Error("a number in it is longer than four bytes");
}

/// Rock Band and its kin keep sections in texts: `[section Intro]` or `[prc_intro]`.
std::optional<std::string_view> section_name(std::string_view text) {
  for (const std::string_view start : {"[section ", "[section_", "[prc_"}) {
    if (text.starts_with(start) && text.ends_with(']')) {
      return text.substr(start.size(), text.size() - start.size() - 1);
    }
  }
  return std::nullopt;
}

class TrackReader {
 public:
  TrackReader(MidiSong& song, const MapOptions& options)
      : song_(song), track_(song.tracks.emplace_back()), options_(options) {}

  void read(Bytes bytes) {
    // The standard says that a meta event ends running status, but files rely on its lasting.
    std::uint32_t running = 0;
    while (!bytes.empty()) {
      tick_ += variable_number(bytes);
      const bool has_status = Bytes(bytes).number(1) >= 0x80;
      const std::uint32_t status = has_status ? bytes.number(1) : running;
      if (status == 0xFF) {
        const std::uint32_t type = bytes.number(1);
        if (type == 0x2F) {
          break;
        }
        read_meta(type, bytes.take(variable_number(bytes)));
      } else if (status == 0xF0 || status == 0xF7) {
        bytes.take(variable_number(bytes));
      } else if (status >= 0x80 && status < 0xF0) {
        read_message(running = status, bytes);
      } else {
        throw Error(fmt::format("track {} holds bytes that are no event", song_.tracks.size()));
      }
    }
  }

 private:
  void read_meta(std::uint32_t type, std::string_view data) {
    Bytes fields(data);
    if (type == 0x51) {
      song_.tempos.push_back({tick_, TimingEvent::Kind::bpm, 6e7 / std::max(1U, fields.number(3))});
    } else if (type == 0x58) {
      const double notes = fields.number(1);
      song_.meters.push_back({tick_, notes, std::exp2(fields.number(1))});
    } else if (type == 0x06 || type == 0x07) {
      // Some writers end a text as C does.
      song_.markers.emplace_back(tick_,
                                 decode(data.substr(0, data.find('\0', 1)), options_.encoding));
    } else if (const auto section = type == 0x01 ? section_name(data) : std::nullopt) {
      song_.markers.emplace_back(tick_, decode(*section, options_.encoding));
    } else if (type == 0x03 && track_.name.empty()) {
      track_.name =
          words::printable(words::trim(decode(data.substr(0, data.find('\0')), options_.encoding)));
    }
    check_mark_count(++song_.events);
  }

  void read_message(std::uint32_t status, Bytes& bytes) {
    const std::uint32_t kind = status >> 4;
    const std::uint32_t pitch = bytes.number(1) & 0x7F;
    const std::uint32_t velocity = kind == 0xC || kind == 0xD ? 0 : bytes.number(1) & 0x7F;
    if (kind != 0x8 && kind != 0x9) {
      return;
    }
    const unsigned channel = (status & 0xF) + 1;
    auto& held = sounding_[{channel, pitch}];
    if (kind == 0x9 && velocity > 0) {
      held.push_back(track_.notes.size());
      track_.notes.push_back({tick_, tick_, channel, pitch, velocity});
      check_mark_count(++song_.events);
    } else if (!held.empty()) {
      track_.notes[held.front()].end = tick_;
      held.pop_front();
    }
  }

  MidiSong& song_;
  MidiTrack& track_;
  const MapOptions& options_;
  double tick_ = 0;
  std::map<std::pair<unsigned, unsigned>, std::deque<std::size_t>> sounding_;
};

/// A tick is a part of a quarter note or, in a file timed by SMPTE frames, of a second.
class Division {
 public:
  explicit Division(std::uint32_t word) : in_seconds_(word >= 0x8000), ticks_(word) {
    if (in_seconds_) {
      const std::uint32_t frames = 256 - (word >> 8);
      ticks_ = (frames == 29 ? 30'000.0 / 1001 : frames) * (word & 0xFF);
    }
    if (ticks_ == 0) {
      throw Error("its header gives a tick no length");
    }
  }

  [[nodiscard]] MarkPlace place(double tick) const {
    return in_seconds_ ? MarkPlace{words::checked_song_time(tick / ticks_)}
                       : Quarters{tick / ticks_};
  }

  [[nodiscard]] Timing timing(MidiSong& song, MapFile& map) const {
    std::ranges::stable_sort(song.tempos, {}, &TimingEvent::quarter);
    TempoMap by_time(120);
    for (TimingEvent& tempo : song.tempos) {
      if (in_seconds_) {
        by_time.change_at_time(tempo.quarter / ticks_, playable_bpm(tempo.value));
      }
      tempo.quarter /= ticks_;
    }
    for (MeterChange& meter : song.meters) {
      const MarkPlace at = place(meter.quarter);
      meter.quarter = in_seconds_
                          ? std::round(by_time.quarter_at(std::get<SongTime>(at)).count * 16) / 16
                          : std::get<Quarters>(at).count;
    }
    return {in_seconds_ ? by_time : tempo_from_events(0, 120, song.tempos, map),
            meters_from_changes(song.meters, map)};
  }

 private:
  bool in_seconds_;
  double ticks_;
};

}  // namespace

MapFile read_midi(std::string_view bytes, const MapOptions& options) {
  MapFile map{.format = "MIDI file"};
  Bytes file(bytes);
  file.take(4);
  Bytes header(file.take(file.number(4)));
  const bool separate_songs = header.number(2) == 2;
  const std::uint32_t promised = header.number(2);
  const Division division(header.number(2));

  MidiSong song;
  while (file.rest().size() >= 8 && song.tracks.size() < (separate_songs ? 1 : 0xFFFF)) {
    const std::string_view id = file.take(4);
    const std::uint32_t size = file.number(4);
    const std::string_view chunk = file.take_up_to(size);
    try {
      if (id == "MTrk") {
        TrackReader(song, options).read(Bytes(chunk));
        Bytes(chunk).take(size);
      }
    } catch (const CutShort&) {
      map.warn(
          fmt::format("track {} is cut short, and was read as far as it goes", song.tracks.size()));
    }
  }
  if (song.tracks.empty()) {
    throw Error("it has no tracks");
  }
  if (song.tracks.size() < promised) {
    map.warn(fmt::format("only {} of its {} tracks were read, as {}", song.tracks.size(), promised,
                         separate_songs ? "each is a song of its own" : "it is cut short"));
  }
  map.timing = division.timing(song, map);
  for (auto& [tick, name] : song.markers) {
    map.add(CueMark{.name = std::move(name), .at = division.place(tick)});
  }
  add_midi_notes(song.tracks, [&](double tick) { return division.place(tick); }, options, map);
  return map;
}

}  // namespace beatd
