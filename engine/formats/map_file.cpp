#include "formats/map_file.hpp"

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

}  // namespace beatd
