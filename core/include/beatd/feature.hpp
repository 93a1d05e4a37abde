#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "beatd/hash.hpp"
#include "beatd/time.hpp"

namespace beatd {

enum class FeatureKind {
  loudness,
  envelope,
  bands,
  timbre,
  low_onset,
  mid_onset,
  high_onset,
  pitch,
  note,
  chroma,
  chord,
  key
};

/// Each as it is spelled in topics, in the order of the kinds.
std::span<const std::string_view> feature_names();
/// Of `loudness`, or of `drums.loudness` for one stem.
std::optional<FeatureKind> feature_kind(std::string_view name);

/// A feature at one moment.
struct Reading {
  std::vector<float> values{};
  std::string label{};  ///< Of a note, chord or key: `A4`, `F#m`, or `N` for none.
};

/// Something measured through a whole segment: rows of numbers, at a steady rate or at their own
/// times.
struct Feature {
  FeatureKind kind = FeatureKind::loudness;
  std::size_t width = 1;
  double per_second = 0;  ///< 0 if the rows have times.
  std::vector<float> values{};
  std::vector<SongTime> times{};
  Hash hash = 0;  ///< Of all the above, once it has been through finished().

  /// For a feature that has all its rows.
  static std::shared_ptr<const Feature> finished(Feature feature);

  [[nodiscard]] std::size_t rows() const { return values.size() / width; }
  [[nodiscard]] SongTime time_of(std::size_t row) const;
  /// The first row at or after a time; rows() if there is none.
  [[nodiscard]] std::size_t row_from(SongTime time) const;
  /// Whether a row stays true until the next, as a chord does.
  [[nodiscard]] bool holds() const {
    return kind == FeatureKind::chord || kind == FeatureKind::key;
  }

  /// As it is heard at a speed, which moves every pitch.
  [[nodiscard]] Reading read(std::size_t row, double speed) const;
  /// The nearest row or, if they have times, the latest. Empty before the first, and between notes.
  [[nodiscard]] std::optional<Reading> read_at(SongTime time, double speed) const;
};

/// By name. Only those that someone has asked for are there.
using Features = std::map<std::string, std::shared_ptr<const Feature>, std::less<>>;

}  // namespace beatd
