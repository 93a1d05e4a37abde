#include "formats/map_file.hpp"

#include "beatd/words/text.hpp"

namespace beatd {

void check_mark_count(std::size_t count) {
  if (count > kMostMarks) {
    throw Error("it is past the limit of 5,000,000 rows, cues or tempo changes");
  }
}

void MapFile::add(CueMark cue) {
  // Every cue holds its own copy of each heading, so a small file could fill the memory.
  constexpr std::size_t kMostBytes = 1'000'000'000;
  constexpr std::size_t kEntryOverhead = 100;
  if (cue.name.size() > kLongestCueName) {
    throw Error("a cue's name may be at most 1024 bytes long");
  }
  text_bytes += cue.name.size();
  for (const auto& [key, value] : cue.payload) {
    text_bytes += key.size() + value.size() + kEntryOverhead;
  }
  if (text_bytes > kMostBytes) {
    throw Error("its names and payloads would take more than the limit of 1 GB");
  }
  check_mark_count(cues.size() + 1);
  cues.push_back(std::move(cue));
}

void MapFile::add(TempoMark mark) {
  check_mark_count(tempo.size() + 1);
  tempo.push_back(std::move(mark));
}

void MapFile::warn(std::string text, std::size_t line) {
  constexpr std::size_t kMostWarnings = 20;
  if (warnings.size() < kMostWarnings) {
    warnings.push_back({std::move(text), line});
  } else if (warnings.size() == kMostWarnings) {
    warnings.push_back({"there are more warnings, which are not shown", line});
  }
}

void MapFile::delay(double seconds) {
  const auto later = [&](SongTime time) {
    return words::checked_song_time(to_seconds(time) + seconds);
  };
  const auto move = [&](MarkPlace& place) {
    if (auto* time = std::get_if<SongTime>(&place)) {
      *time = later(*time);
    }
  };
  if (timing) {
    timing->tempo.start_at(to_seconds(later(timing->tempo.time_of({}))));
  }
  for (CueMark& cue : cues) {
    move(cue.at);
    if (cue.end) {
      move(*cue.end);
    }
  }
  if (about.preview) {
    about.preview = later(*about.preview);
  }
}

}  // namespace beatd
