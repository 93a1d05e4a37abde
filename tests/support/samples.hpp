#pragma once

#include <fmt/core.h>

#include "formats/formats.hpp"
#include "import/map_reading.hpp"
#include "import/score_builder.hpp"

/// Reading the files in samples/, and writing scores as short texts to compare.
namespace beatd::test {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
inline const std::filesystem::path kSamples = BEATD_SOURCE_DIR "/tests/samples";

inline Score sample(const std::string& name, const MapOptions& options = {},
                    const TempoOptions& tempo = {}) {
  return build_score(tempo, {read_map(kSamples / name, options)});
}

inline Score typed(std::string_view text, const MapOptions& options = {}) {
  return build_score({}, {read_map_bytes(text, options)});
}

inline std::string cue_list(const Score& score) {
  std::string listed;
  for (const Cue& each : score.cues.all()) {
    listed +=
        fmt::format("{}@{:g}+{:g} ", each.name, to_seconds(each.time), to_seconds(each.duration));
  }
  return listed;
}

inline std::string quarter_list(const Score& score, int count) {
  std::string listed;
  for (int quarter = 0; quarter < count; ++quarter) {
    listed += fmt::format("{:.4g} ", to_seconds(score.tempo->time_of(Quarters{1.0 * quarter})));
  }
  return listed;
}

inline std::string meter_list(const Score& score) {
  std::string listed;
  for (const MeterSection& section : score.meters.sections()) {
    listed += fmt::format("{}@{:g} ", section.meter.name(), section.quarter.count);
  }
  return listed;
}

}  // namespace beatd::test
